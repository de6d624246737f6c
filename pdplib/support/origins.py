"""Where a function, class or module comes from: an installed package, or the reader."""

import sys
import sysconfig
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from .sources import LIBRARY

_INSTALLED = [LIBRARY, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))]


def home(value: Any) -> str:
    """Return the name of the module that holds the code of a function, class or module."""
    if isinstance(value, FunctionType):  # functools.wraps changes its __module__
        return value.__globals__.get("__name__") or ""
    return value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""


def is_readers(module_name: str) -> bool:
    """Whether a module is a notebook, a script, or a file that is not installed."""
    module = sys.modules.get(module_name)
    if module is None or module_name == "__main__":
        return True
    if not getattr(module, "__file__", None):
        return module_name.partition(".")[0] not in sys.stdlib_module_names
    file = Path(str(module.__file__))
    is_in_a_site = "site-packages" in file.parts or "dist-packages" in file.parts
    return not is_in_a_site and not any(file.is_relative_to(folder) for folder in _INSTALLED)


def import_name(value: Any) -> str | None:
    """Return "module:name" if a worker would import this value from one of the reader's files."""
    if isinstance(value, ModuleType):
        module, name = value.__name__, ""
    elif callable(value) and is_found_by_name(value):
        module, name = value.__module__, value.__qualname__
    else:
        return None
    is_importable = module != "__main__" and module in sys.modules
    return f"{module}:{name}" if is_importable and is_readers(module) else None


def is_found_by_name(value: Any) -> bool:
    """Whether pickle would store a function or class as its name alone."""
    found = sys.modules.get(getattr(value, "__module__", ""))
    for name in getattr(value, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found is value
