"""A hash of what a function would compute: its code, and all that the code refers to.

Installed code counts by its name and version, and the reader's by its content.
"""

import dis
import functools
import inspect
import random
import sys
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from joblib.hashing import NumpyHasher
from numba.extending import is_jitted

from .origins import home, import_name, is_found_by_name, is_readers

# Entries of a class's namespace that say nothing of what it computes.
_BOOKKEEPING = {
    "_abc_impl",
    "__dict__",
    "__doc__",
    "__firstlineno__",
    "__slotnames__",
    "__weakref__",
}
_CachedFunction = type(functools.cache(len))
# Each process seeds these anew, and every distribution of SciPy holds one.
_GLOBAL_GENERATORS = (random.random.__self__, np.random.random.__self__)  # type: ignore


@dataclass
class Survey:
    """The hash of a value, and what was met in it that the hash alone cannot vouch for."""

    digest: str = ""
    files: list[Path] = field(default_factory=list)  # only their names are hashed
    unreadable: list[str] = field(default_factory=list)  # why each such part is left out
    imported: list[str] = field(default_factory=list)  # the reader's, as "module:name"
    compiled: list[Any] = field(default_factory=list)  # the reader's numba functions, callees first


def survey(value: Any) -> Survey:
    """Hash a value, with all that it refers to. This makes the imports inside its functions."""
    while True:
        n_modules = len(sys.modules)
        hasher = _Hasher()
        hasher.found.digest = hasher.hash(value)
        if len(sys.modules) == n_modules:  # an import may add to a package that we had passed
            return hasher.found


def fingerprint(value: Any) -> str:
    """Return a key that only equal values share. One that is partly unreadable shares none."""
    found = survey(value)
    return uuid.uuid4().hex if found.unreadable else found.digest


def names_in(code: CodeType) -> set[str]:
    """Return the globals and attributes that some code, or any function inside it, names."""
    return {name for part in _with_inner_code(code) for name in part.co_names}


class _Hasher(NumpyHasher):
    """joblib's hasher, which pickles. Where that would store too little, we store content."""

    def __init__(self) -> None:
        super().__init__()
        self.found = Survey()
        self.seen: dict[int, tuple[int, Any]] = {}  # holds each value, so that no id is reused

    def memoize(self, value: Any) -> None:
        if not isinstance(value, tuple):  # whether equal tuples are one object is an accident
            super().memoize(value)

    def save(self, value: Any) -> None:
        if id(value) in self.seen:
            return super().save(("seen", self.seen[id(value)][0]))
        if callable(value) or isinstance(value, ModuleType | dict):  # it may refer to itself
            self.seen[id(value)] = (len(self.seen), value)
        try:
            super().save(_content(value))
            self._note(value)
        except Exception as error:  # pickling and importing can raise anything
            self.found.unreadable.append(str(error))

    def _note(self, value: Any) -> None:
        if isinstance(value, Path):
            self.found.files.append(value)
        elif is_jitted(value) and is_readers(home(value.py_func)):
            self.found.compiled.append(value)
        elif name := import_name(value):
            self.found.imported.append(name)


def _content(value: Any) -> Any:
    """Return what to hash in place of a value."""
    if isinstance(value, FunctionType | type | ModuleType):
        return _describe_readers(value) if is_readers(home(value)) else _describe_installed(value)
    if isinstance(value, CodeType):
        return _describe_code(value)
    if isinstance(value, np.ndarray):
        return _describe_array(value)
    if isinstance(value, dict | MappingProxyType):  # joblib would sort it
        extras = (getattr(value, "__dict__", None), getattr(value, "default_factory", None))
        return (type(value), list(value.items()), extras)
    if isinstance(value, frozenset):
        return ("frozenset", set(value))
    if isinstance(value, np.ufunc):
        return ("ufunc", value.__name__)
    if isinstance(value, MethodType):
        return ("method", value.__func__, value.__self__)
    if isinstance(value, property):
        return ("property", value.fget, value.fset, value.fdel)
    if isinstance(value, functools.cached_property):
        return ("cached_property", value.func)
    if isinstance(value, staticmethod | classmethod | _CachedFunction):
        return (type(value), value.__wrapped__)  # type: ignore[attr-defined]
    if type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
        return (type(value), value.__wrapped__, getattr(value, "targetoptions", None))
    if any(value is generator for generator in _GLOBAL_GENERATORS):
        return "a global generator"
    if isinstance(value, WeakKeyDictionary):  # as functools.singledispatch keeps
        return "a cache"
    return value


def _describe_array(array: np.ndarray) -> Any:
    if type(array) is np.ndarray:
        return array if array.flags.forc else array.copy()  # as a worker would receive it
    if isinstance(array, np.memmap):
        return _describe_array(np.asarray(array))
    return (type(array), np.asarray(array), getattr(array, "__dict__", None))  # such as a mask


def _describe_code(code: CodeType) -> tuple:
    """Give constants by value. A docstring is one that no step uses, so it drops out."""
    steps = []
    for step in dis.get_instructions(code):
        is_constant = step.opcode in dis.hasconst
        steps.append((step.opname, code.co_consts[step.arg or 0] if is_constant else step.arg))
    names = (code.co_names, code.co_varnames, code.co_freevars)
    stars = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    arguments = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, stars)
    return (steps, names, arguments, code.co_exceptiontable)


def _describe_readers(value: Any) -> tuple:
    if isinstance(value, ModuleType):
        return _entries(vars(value), {name for name in vars(value) if not name.startswith("__")})
    if isinstance(value, type):
        members = _entries(vars(value), vars(value).keys() - _BOOKKEEPING)
        return (value.__name__, type(value), value.__bases__, members)
    code = value.__code__
    defaults = (value.__defaults__, value.__kwdefaults__)
    used_globals = _entries(value.__globals__, _global_names(code) & value.__globals__.keys())
    imports = tuple(_imports(value))
    return (value.__name__, code, defaults, _closure(value), used_globals, imports, vars(value))


def _describe_installed(value: Any) -> tuple:
    package = sys.modules.get(home(value).partition(".")[0])
    version = str(getattr(package, "__version__", ""))
    enclosed = None
    if isinstance(value, FunctionType) and "<locals>" in value.__code__.co_qualname:
        if is_readers(value.__module__ or "") or not is_found_by_name(value):
            enclosed = _closure(value)  # it was made for the reader, as by a decorator
    module = getattr(value, "__module__", "")
    return (home(value), module, getattr(value, "__qualname__", ""), version, enclosed)


def _entries(namespace: Any, names: set[str]) -> tuple:
    return tuple((name, namespace[name]) for name in sorted(names))


def _closure(function: FunctionType) -> tuple:
    return tuple(cell.cell_contents for cell in function.__closure__ or ())


def _with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner_code(constant)


def _steps(code: CodeType) -> list[dis.Instruction]:
    steps = [step for part in _with_inner_code(code) for step in dis.get_instructions(part)]
    return [step for step in steps if step.opname != "EXTENDED_ARG"]


def _global_names(code: CodeType) -> set[str]:
    return {step.argval for step in _steps(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}


def _imports(function: FunctionType) -> Iterator[ModuleType]:
    """Yield the module that each import statement inside a function gives."""
    steps = _steps(function.__code__)
    for i, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            level = steps[i - 2].argval  # the two steps before it load its other arguments
            names = steps[i - 1].argval
            yield __import__(step.argval, function.__globals__, None, names, level)
