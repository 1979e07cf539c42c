"""Runs the user's Python files."""

import ast
import hashlib
import importlib
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from autonsga.common import reading
from autonsga.common.errors import ObjectiveError, UserError
from autonsga.common.system import cache_folder, read_text

MODULE_PREFIX = "autonsga_user_"

# For each neighbour that a file has imported: its folder and digest at that time.
_imported: dict[str, tuple[str, str]] = {}


class Source(NamedTuple):
    """A file as it was when it was read. Workers get this, so that a later edit cannot reach only some of them."""

    path: str
    text: str
    neighbours: tuple[tuple[str, str], ...]  # the name and digest of each module beside it that it imports

    @property
    def folder(self) -> str:
        return str(Path(self.path).parent)


_modules: dict[Source, ModuleType] = {}


def read_source(path: str | Path) -> Source:
    absolute = Path(path).expanduser().absolute()
    text = read_text(Path(path).expanduser(), "Python file")
    return Source(str(absolute), text, _neighbours(absolute.parent, text))


def _neighbours(folder: Path, text: str) -> tuple[tuple[str, str], ...]:
    digests: dict[str, str] = {}
    waiting: list[str | bytes] = [text]
    while waiting:
        for name in _imports(waiting.pop()) - digests.keys() - {"autonsga"}:
            if contents := _contents(folder, name):
                digests[name] = hashlib.sha256(b"\0".join(contents)).hexdigest()
                waiting += contents
    return tuple(sorted(digests.items()))


def _contents(folder: Path, module: str) -> list[bytes]:
    return [file.read_bytes() for file in sorted([*folder.glob(f"{module}.py"), *folder.glob(f"{module}/**/*.py")])]


def _imports(text: str | bytes) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):  # if the file is ever run, that reports it
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    return {name.partition(".")[0] for name in names}


def check_apart(sources: Iterable[Source]) -> None:
    """One process can hold only one module of a name."""
    owners: dict[str, str] = {}
    for source in sources:
        for name, _ in source.neighbours:
            if owners.setdefault(name, source.folder) != source.folder:
                raise UserError(f"both {owners[name]} and {source.folder} have a module named {name}. Rename one.")


def execute(source: Source) -> ModuleType:
    """Run a file, once, as a module that can import its neighbours."""
    on_disk = dict(_neighbours(Path(source.folder), source.text))
    for name, digest in source.neighbours:
        if on_disk.get(name, digest) != digest:
            raise UserError(f"{name} in {source.folder} was edited while runs were under way. Start again.")
        loaded = getattr(sys.modules.get(name), "__file__", None) or ""
        earlier = _imported.get(name, (source.folder, "") if loaded.startswith(source.folder) else None)
        if earlier not in (None, (source.folder, digest)):  # an older version, or another folder's
            sys.path[:] = [entry for entry in sys.path if earlier and entry != earlier[0]]
            for stale in [key for key in sys.modules if key.partition(".")[0] == name]:
                del sys.modules[stale]
            importlib.invalidate_caches()
        _imported[name] = source.folder, digest
    # The folder is first while the file loads, as for a script. After that it must not shadow our own imports.
    sys.path.insert(0, source.folder)
    try:
        if source not in _modules or reading.is_stale(source.path):
            _modules[source] = _run(source)
        return _modules[source]
    finally:
        sys.path.remove(source.folder)
        if source.folder not in sys.path:
            sys.path.append(source.folder)


def _run(source: Source) -> ModuleType:
    module = ModuleType(MODULE_PREFIX + hashlib.sha256(repr(source).encode()).hexdigest()[:16])
    module.__file__ = source.path
    sys.modules[module.__name__] = module
    try:
        _keep_numba_caches_apart(source, module.__name__)
        with reading.loading(source.path):
            exec(compile(source.text, source.path, "exec"), vars(module))
    except (UserError, ObjectiveError):
        raise
    except (Exception, SystemExit) as error:
        raise ObjectiveError.caused_by(error, f"{source.path} could not be loaded") from None
    return module


def _keep_numba_caches_apart(source: Source, module: str) -> None:
    """numba's cache names a function's module. Beside the user's file, ours would break their own import of it."""
    neighbours = (content for name, _ in source.neighbours for content in _contents(Path(source.folder), name))
    code = b"".join([source.text.encode(), *neighbours])
    if b"numba" in code and b"cache" in code:
        import numba

        numba.config.CACHE_DIR = str(cache_folder() / "numba" / module)  # type: ignore[attr-defined]


def load_plugins(paths: Iterable[str | Path]) -> None:
    """Run files for the components that they declare."""
    for path in paths:
        execute(read_source(path))
