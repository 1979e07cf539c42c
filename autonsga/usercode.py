"""The user's Python code: running their files, and noticing when it has changed."""

import ast
import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from autonsga.errors import ObjectiveError, UserError
from autonsga.system import read_text

MODULE_PREFIX = "autonsga_user_"


def read_source(path: str | Path) -> tuple[str, str]:
    """The absolute path and the text of a Python file."""
    return str(Path(path).absolute()), read_text(path, "Python file")


@cache
def execute(path: str, text: str) -> ModuleType:
    """Run a file as a module that can import its neighbours. Workers get the text, so later edits do not reach them."""
    module = ModuleType(MODULE_PREFIX + hashlib.sha256(f"{path}\0{text}".encode()).hexdigest()[:16])
    module.__file__ = path
    sys.modules[module.__name__] = module
    if str(Path(path).parent) not in sys.path:
        sys.path.append(str(Path(path).parent))
    try:
        exec(compile(text, path, "exec"), vars(module))
    except (UserError, ObjectiveError):
        raise
    except (Exception, SystemExit) as error:
        raise ObjectiveError.caused_by(error, f"{path} could not be loaded") from None
    return module


def load_plugins(paths: Iterable[str | Path]) -> None:
    """Run files for the components that they declare."""
    for path in paths:
        execute(*read_source(path))


def file_digest(path: str, text: str) -> str:
    """A digest of a file's text and of the modules beside it that it imports, directly or not."""
    folder, texts, waiting = Path(path).parent, {"": text}, [text]
    while waiting:
        for node in ast.walk(ast.parse(waiting.pop())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) and node.module else []
            for top in {name.partition(".")[0] for name in names} - {"autonsga"}:
                for file in [*folder.glob(f"{top}.py"), *folder.glob(f"{top}/**/*.py")]:
                    if (key := str(file.relative_to(folder))) not in texts:
                        texts[key] = read_text(file, "Python file")
                        waiting.append(texts[key])
    return value_digest(sorted(texts.items()))


def value_digest(value: Any) -> str:
    """A digest that is the same in every process. A function counts with its code and the values that it refers to."""
    digest = hashlib.sha256()
    for part in _parts(value, {}):
        digest.update(part + b"\0")
    return digest.hexdigest()[:16]


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[bytes]:
    if isinstance(value, str | bytes | int | float | complex | np.generic | Path | range | None):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield repr(value.shape).encode() + value.tobytes()
    elif isinstance(value, set | frozenset):
        yield from sorted(value_digest(member).encode() for member in value)
    elif isinstance(value, tuple):
        for member in value:
            yield from _parts(member, seen)
    elif id(value) not in seen:
        seen[id(value)] = value
        yield type(value).__name__.encode()
        yield from _parts(tuple(_contents(getattr(value, "py_func", value))), seen)


def _contents(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return list(value.items())
    if isinstance(value, list | np.ndarray):
        return list(value)
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, FunctionType):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        if _is_installed(value.__module__):
            return [value.__qualname__, cells]
        used = [value.__globals__[name] for name in _global_names(value.__code__) if name in value.__globals__]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]
    if isinstance(value, ModuleType | type):
        if _is_installed(getattr(value, "__module__", value.__name__)):
            return [value.__name__]
        own = [item for item in vars(value).items() if item[0] == "__call__" or not item[0].startswith("__")]
        return [*own, *getattr(value, "__bases__", ())]
    return [type(value), getattr(value, "__name__", None), getattr(value, "__dict__", None)]


def _global_names(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _global_names(constant)]
    return [*code.co_names, *inner]


def _is_installed(module: str | None) -> bool:
    """Whether a module is a library's rather than the user's own."""
    top = (module or "").partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None) or ""
    return top in {*sys.stdlib_module_names, "autonsga"} or "-packages" in file
