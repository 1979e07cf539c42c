"""The cache of machine code. Each module's kernels are built once for this processor, when a run first needs them."""

import hashlib
import marshal
import os
import re
import sys
import threading
from collections.abc import Callable, Collection
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from autonsga.common.errors import UserError
from autonsga.common.system import cache_folder, cores, notify, write_whole
from autonsga.native.kernel import KERNELS, SOURCES, source_of

PACKAGE = Path(__file__).parent.parent
MOST_COMPILERS = 4
# With bounds checks, an access out of range ends the process and names its kernel. The tests use this build.
CHECKED = os.environ.get("AUTONSGA_CHECKED", "") not in ("", "0")
OWN_IMPORT = re.compile(rb"^from (autonsga[\w.]*) import (\([^)]*|.*)", re.MULTILINE)

_loading = threading.RLock()
_engine: Any = None
_loaded: set[str] = set()
_addresses: dict[Callable[..., Any], int] = {}
_announced = False


@cache
def _imported_by(module: str) -> list[str]:
    found = []
    for package, names in OWN_IMPORT.findall(SOURCES[module]):
        found += [package.decode(), *(f"{package.decode()}.{name.decode()}" for name in re.findall(rb"\w+", names))]
    return found


def source_digest(module: str) -> str:
    """Covers the module, and the compiled code and constants that it imports."""
    reached, waiting = {module}, [module]
    while waiting:
        new = set(_imported_by(waiting.pop())) & SOURCES.keys() - reached
        reached |= new
        waiting += new
    compiler = source_of("autonsga.native.compiler")
    return hashlib.sha256(b"\0".join([compiler, *(SOURCES[name] for name in sorted(reached))])).hexdigest()


def target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), opt=3, jit=True
    )


def known_address(function: Callable[..., Any]) -> int:
    """The address of a kernel's machine code, or 0 before it is loaded."""
    return _addresses.get(function, 0)


def load(kernels: Collection[Callable[..., Any]] | None = None) -> None:
    """Load these kernels, or all that are imported, compiling those that the cache lacks."""
    global _engine
    import llvmlite.binding as llvm

    with _loading:
        modules = {function.__module__ for function in (list(KERNELS) if kernels is None else kernels)} - _loaded
        if not modules:
            return
        if _engine is None:
            _engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        for code in _object_files(sorted(modules)):
            _engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        _engine.finalize_object()
        _loaded.update(modules)
        for function, symbol in list(KERNELS.items()):
            if function.__module__ in modules:
                _addresses[function] = _engine.get_function_address(symbol)


@cache
def _toolchain() -> str:
    import llvmlite
    import llvmlite.binding as llvm

    # Importing numba, or asking importlib.metadata, would take longer than a run.
    numba = find_spec("numba")
    version = Path(numba.origin).with_name("_version.py").read_text() if numba and numba.origin else ""
    host = (llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
    return repr((version, llvmlite.__version__, host, CHECKED))


def _object_files(modules: list[str]) -> list[bytes]:
    global _announced
    folder = cache_folder() / "kernels"
    keys = {name: hashlib.sha256(f"{name}{source_digest(name)}{_toolchain()}".encode()) for name in modules}
    paths = {name: folder / f"{key.hexdigest()[:32]}.bin" for name, key in keys.items()}
    objects = {name: _read(path) for name, path in paths.items()}
    if not all(objects.values()):
        from filelock import FileLock

        if not os.access(folder.parent, os.W_OK):
            raise UserError(
                f"cannot write to the cache {folder.parent}. Set AUTONSGA_CACHE to a folder that you can write."
            )
        folder.mkdir(exist_ok=True)
        with FileLock(folder / "compiling.lock"):
            objects = {name: code or _read(paths[name]) for name, code in objects.items()}
            if missing := [name for name, code in objects.items() if not code]:
                if not _announced:
                    notify("Compiling the engine for this processor. Each part is compiled once, in a few seconds.")
                _announced = True
                for name, code in _compile(missing).items():
                    objects[name] = code
                    write_whole(paths[name], hashlib.sha256(code).digest() + code)
    return list(objects.values())


def _read(path: Path) -> bytes:
    """A cached object file, unless it is missing or damaged."""
    content = path.read_bytes() if path.exists() else b""
    checksum, code = content[:32], content[32:]
    return code if hashlib.sha256(code).digest() == checksum else b""


def _compile(modules: list[str]) -> dict[str, bytes]:
    """Run the compiler in child processes: they share the work, and keep numba out of this process."""
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

    shares: list[list[str]] = [[] for _ in range(min(cores(), MOST_COMPILERS, len(modules)))]
    for module in sorted(modules, key=lambda name: -len(SOURCES[name])):
        min(shares, key=lambda share: sum(len(SOURCES[name]) for name in share)).append(module)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    # The compiler optimises each module once, after linking, so numba need not optimise each function.
    environment.update(NUMBA_OPT="0", AUTONSGA_CHECKED=str(int(CHECKED)))
    environment.update(PYTHONPATH=os.pathsep.join([str(PACKAGE.parent), *filter(None, sys.path)]))

    def compile_share(share: list[str]) -> dict[str, bytes]:
        wanted = [f"{name}={source_digest(name)}" for name in share]
        command = [sys.executable, "-P", "-m", "autonsga.native.compiler", *wanted]
        lifeline, held_open = os.pipe()  # the child ends when this closes, however we end
        try:
            child = subprocess.run(command, stdin=lifeline, capture_output=True, env=environment, check=False)
        finally:
            os.close(lifeline)
            os.close(held_open)
        if child.returncode:
            raise RuntimeError(f"compiling the engine failed:\n{child.stderr.decode(errors='replace')}")
        return marshal.loads(child.stdout)

    with ThreadPoolExecutor(len(shares)) as threads:
        return {name: code for done in threads.map(compile_share, shares) for name, code in done.items()}
