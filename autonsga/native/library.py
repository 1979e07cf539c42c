"""The cache of machine code: built once for these sources and this processor, then loaded in milliseconds."""

import hashlib
import marshal
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from autonsga.common.errors import UserError
from autonsga.common.system import cache_folder, cores, notify, write_whole
from autonsga.native.kernel import KERNELS

PACKAGE = Path(__file__).parent.parent
# Every kernel, helper and constant that ends up in machine code is defined in one of these.
SOURCES = ("native/*.py", "components/*.py", "problems/benchmarks/*.py", "algorithms/template.py")
MOST_COMPILERS = 4

_loading = threading.Lock()
_engine: Any = None
_addresses: dict[Callable[..., Any], int] = {}


def source_files() -> list[Path]:
    return [path for pattern in SOURCES for path in sorted(PACKAGE.glob(pattern))]


def source_digest() -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in source_files())).hexdigest()


# Taken on import, so that it describes the Python side that this process runs even if the files change later.
SOURCE_DIGEST = source_digest()


def target_machine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), opt=3, jit=True
    )


def address_of(function: Callable[..., Any]) -> int:
    """The address of a kernel's machine code."""
    if function not in _addresses:
        load()
        with _loading:
            _addresses[function] = _engine.get_function_address(KERNELS[function])
        if not _addresses[function]:
            raise RuntimeError(f"the kernel {KERNELS[function]} lies outside library.SOURCES")
    return _addresses[function]


def load() -> None:
    """Load the machine code, compiling it first if the cache lacks it."""
    global _engine
    with _loading:
        if _engine is None:
            import llvmlite.binding as llvm

            engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
            for code in _object_files():
                engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            engine.finalize_object()
            _engine = engine


def _object_files() -> list[bytes]:
    import llvmlite
    import llvmlite.binding as llvm

    host = (llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
    key = hashlib.sha256(repr((SOURCE_DIGEST, llvmlite.__version__, host)).encode()).hexdigest()[:32]
    path = cache_folder() / f"engine-{key}.bin"
    if objects := _read(path):
        return objects

    from filelock import FileLock

    if not os.access(path.parent, os.W_OK):
        raise UserError(f"cannot write to the cache {path.parent}. Set AUTONSGA_CACHE to a folder that you can write.")
    with FileLock(path.parent / "engine.lock"):
        if not (objects := _read(path)):
            notify("Compiling the engine for this processor. This happens once and takes about 10 seconds.")
            objects = _compile()
            payload = marshal.dumps(objects)
            write_whole(path, hashlib.sha256(payload).digest() + payload)
    return objects


def _read(path: Path) -> list[bytes] | None:
    """The cached object files, unless they are missing or damaged."""
    content = path.read_bytes() if path.exists() else b""
    checksum, payload = content[:32], content[32:]
    return marshal.loads(payload) if hashlib.sha256(payload).digest() == checksum else None


def _compile() -> list[bytes]:
    """Run the compiler in child processes: they share the work, and keep numba out of this process."""
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

    shares = min(cores(), MOST_COMPILERS)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    # The compiler optimises everything once, after linking, so numba need not optimise each function.
    environment.update(NUMBA_OPT="0", PYTHONPATH=os.pathsep.join([str(PACKAGE.parent), *filter(None, sys.path)]))

    def compile_share(share: int) -> bytes:
        command = [sys.executable, "-P", "-m", "autonsga.native.compiler", str(share), str(shares), SOURCE_DIGEST]
        lifeline, held_open = os.pipe()  # the child ends when this closes, however we end
        try:
            child = subprocess.run(command, stdin=lifeline, capture_output=True, env=environment, check=False)
        finally:
            os.close(lifeline)
            os.close(held_open)
        if child.returncode:
            raise RuntimeError(f"compiling the engine failed:\n{child.stderr.decode(errors='replace')}")
        return child.stdout

    with ThreadPoolExecutor(shares) as threads:
        return list(threads.map(compile_share, range(shares)))
