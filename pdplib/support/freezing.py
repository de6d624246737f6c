"""Compile a method that a reader wrote in plain Python, with no decorator.

numba cannot take an ordinary object as `self`. It can take a module, whose attributes it treats
as constants. So the method is given a module that holds the attributes that it names.
"""

import inspect
import math
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numba
import numpy as np
from numba import extending
from scipy import special

from .fingerprint import names_in


def compile_method(method: Any) -> Any:
    """Return a compiled function that does what the bound method does now."""
    frozen_self = ModuleType(type(method.__self__).__name__)
    return _bind(method, frozen_self)


def _bind(method: MethodType, frozen_self: ModuleType) -> Any:
    owner = method.__self__
    for name in names_in(method.__func__.__code__):
        if name in vars(frozen_self) or not hasattr(owner, name):
            continue
        setattr(frozen_self, name, None)  # marks it as seen, in case methods call each other
        setattr(frozen_self, name, _freeze(getattr(owner, name), frozen_self))
    compiled = _compile_function(method.__func__)
    return numba.njit(lambda *arguments: compiled(frozen_self, *arguments), forceinline=True)


def _freeze(value: Any, frozen_self: ModuleType) -> Any:
    if isinstance(value, MethodType):
        return _bind(value, frozen_self)
    if isinstance(value, FunctionType):
        return _compile_function(value)
    if isinstance(value, list):
        return np.array(value)
    return value


def _compile_function(function: Any) -> Any:
    """Compile a copy of a function, which sees compiled copies of its own module's functions."""
    namespace = dict(function.__globals__)
    for name in names_in(function.__code__):
        helper = namespace.get(name)
        is_neighbour = inspect.isfunction(helper) and helper.__module__ == function.__module__
        if is_neighbour and helper is not function:
            namespace[name] = _compile_function(helper)
    twin = FunctionType(
        function.__code__, namespace, argdefs=function.__defaults__, closure=function.__closure__
    )
    return numba.njit(twin, error_model="numpy", boundscheck=True, forceinline=True)


# numba knows `math` and NumPy, but not the two SciPy functions that conjugate models live on.


@numba.vectorize
def _log_gamma(x: float) -> float:
    return math.lgamma(x)


@extending.overload(special.gammaln)
def _gammaln(x: Any) -> Callable:
    def gammaln(x: Any) -> Any:
        return _log_gamma(x)

    return gammaln


@extending.overload(special.betaln)
def _betaln(a: Any, b: Any) -> Callable:
    def betaln(a: Any, b: Any) -> Any:
        return _log_gamma(a) + _log_gamma(b) - _log_gamma(a + b)

    return betaln
