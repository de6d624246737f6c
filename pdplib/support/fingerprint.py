"""A hash of what a function would compute: its code, and all that the code refers to."""

import dis
import sys
import sysconfig
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numba
import numpy as np
import scipy
import sklearn
from joblib.hashing import NumpyHasher

from .compiling import SOURCE_HASH

_INSTALL_FOLDERS = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
_INSTALLED = (*_INSTALL_FOLDERS, str(Path(__file__).parents[1]))
# Entries of a class's namespace that Python adds, and that say nothing of what it computes.
_BOOKKEEPING = {"_abc_impl", "__dict__", "__weakref__", "__slotnames__", "__firstlineno__"}


def fingerprint(value: Any) -> str:
    """Hash a value. Installed code counts by its name and version, the reader's by its content."""
    versions = [module.__version__ for module in (numba, np, scipy, sklearn)]
    return _Hasher(coerce_mmap=True).hash((SOURCE_HASH, versions, value))


def names_in(code: CodeType) -> set[str]:
    """Return the globals and attributes that some code, or any function inside it, names."""
    names = set(code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= names_in(constant)
    return names


def _global_names(code: CodeType) -> set[str]:
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    names = {step.argval for step in dis.Bytecode(code) if step.opname in loads}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names |= _global_names(constant)
    return names


def _is_readers(module_name: str) -> bool:
    module = sys.modules.get(module_name)
    if module is None or module_name == "__main__":
        return True
    file = getattr(module, "__file__", None)
    if file:
        return not file.startswith(_INSTALLED) and "site-packages" not in file
    package = module_name.partition(".")[0]
    return package not in sys.stdlib_module_names


class _Hasher(NumpyHasher):
    """joblib's hasher, which pickles. Where pickle would store only a name, we store content."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.seen: dict[Any, int] = {}

    def memoize(self, value: Any) -> None:
        if not isinstance(value, tuple):  # whether equal tuples are one object is an accident
            super().memoize(value)

    def save(self, value: Any) -> None:
        super().save(self._content(value))

    def _content(self, value: Any) -> Any:
        if isinstance(value, FunctionType | type | ModuleType):
            if value in self.seen:
                return ("seen", self.seen[value])
            self.seen[value] = len(self.seen)
            return _describe_named(value)
        if isinstance(value, CodeType):
            return (value.co_code, value.co_consts, value.co_names, value.co_varnames)
        if isinstance(value, np.ufunc):
            return ("ufunc", value.__name__)
        if isinstance(value, frozenset):
            return ("frozenset", sorted(map(fingerprint, value)))
        if isinstance(value, property):
            return ("property", value.fget)
        if isinstance(value, staticmethod | classmethod):
            return (type(value).__name__, value.__func__)
        if isinstance(value, Path) and value.is_file():
            return ("file", value.read_bytes())
        if isinstance(value, MethodType):
            return ("method", value.__func__, value.__self__)
        if isinstance(value, MappingProxyType):
            return dict(value)
        if isinstance(getattr(value, "__wrapped__", None), FunctionType):  # njit, cache, ...
            return ("wrapper", value.__wrapped__)
        return value


def _describe_named(value: Any) -> Any:
    """Describe a function, class or module."""
    module_name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    if not _is_readers(module_name or ""):
        return _describe_installed(value, module_name)
    if isinstance(value, FunctionType):
        names = _global_names(value.__code__) & value.__globals__.keys()
        used_globals = {name: value.__globals__[name] for name in names}
        defaults = (value.__defaults__, value.__kwdefaults__)
        return (value.__code__, defaults, _closure(value), used_globals, vars(value))
    if isinstance(value, ModuleType):
        return {name: item for name, item in vars(value).items() if not name.startswith("__")}
    members = {name: item for name, item in vars(value).items() if name not in _BOOKKEEPING}
    return (value.__bases__, members)


def _describe_installed(value: Any, module_name: str) -> tuple:
    package = sys.modules.get(module_name.partition(".")[0])
    version = str(getattr(package, "__version__", ""))
    enclosed = None
    if isinstance(value, FunctionType) and "<locals>" in value.__code__.co_qualname:
        enclosed = getattr(value, "__wrapped__", _closure(value))  # which may be the reader's
    return (module_name, getattr(value, "__qualname__", ""), version, enclosed)


def _closure(function: FunctionType) -> list:
    return [cell.cell_contents for cell in function.__closure__ or ()]
