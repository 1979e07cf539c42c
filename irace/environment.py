"""Where to find R, irace and rpy2: the user's own, or an environment from conda-forge in the cache."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from autonsga.common.errors import UserError
from autonsga.common.system import cache_folder, notify

PACKAGES = ("python 3.12.*", "rpy2 >=3.6", "r-irace 4.4.*")
PLATFORMS = ("linux-64", "osx-64", "win-64")  # those for which conda-forge builds r-irace
# R reads these files when it starts, and so does the R that rpy2 asks for its settings.
NO_PROFILES = dict.fromkeys(("R_PROFILE", "R_PROFILE_USER"), os.devnull)
NO_VARIABLES = dict.fromkeys(("R_ENVIRON", "R_ENVIRON_USER"), os.devnull)
SECRET = re.compile(r"(?<=:/)/[^/\s]*@|/t/[^/\s]+/")  # a password or a token in a mirror's address


class NoIrace(UserError):
    """irace cannot be had here. The message is only the cause: the caller knows the remedy."""


class Interpreter(NamedTuple):
    """A Python that should be able to import rpy2, and the environment to start it in."""

    command: list[str]
    environment: dict[str, str]


def interpreters() -> Iterator[Interpreter]:
    """The candidates in the order to try them. The last is only installed when it is asked for."""
    if find_spec("rpy2") and (shutil.which("R") or "R_HOME" in os.environ):
        yield Interpreter([sys.executable, "-P"], os.environ | NO_PROFILES)
        yield Interpreter([sys.executable, "-P"], dict(os.environ))  # a profile may say where the libraries are
    prefix = installed()
    windows = sys.platform == "win32"
    programs = (
        [prefix, prefix / "Library" / "bin", prefix / "Library" / "mingw-w64" / "bin"] if windows else [prefix / "bin"]
    )
    # The user's own R settings and libraries belong to another R.
    foreign = ("R_", "_R_", "RPY2_", "LD_LIBRARY_PATH")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(foreign)}
    environment |= NO_PROFILES | NO_VARIABLES
    environment |= {"R_HOME": str(prefix / "lib" / "R"), "R_LIBS_USER": str(prefix / "lib" / "R" / "library")}
    environment["PATH"] = os.pathsep.join([*map(str, programs), os.environ.get("PATH", "")])
    yield Interpreter([str(programs[0] / "python"), "-I"], environment)


def require_irace() -> None:
    """Install R if that is needed, so that a tuning that cannot have it fails before any run."""
    next(interpreters())


def installed() -> Path:
    """The prefix of the cached environment. It counts as installed only once its marker file exists."""
    cache = cache_folder()
    prefix = cache / "r-irace-4.4"
    if (prefix / "complete").exists():
        return prefix
    lock = FileLock(cache / "r-irace.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        notify("Waiting for another autonsga to finish installing R.")
        lock.acquire()
    try:
        if not (prefix / "complete").exists():
            _install(prefix, cache / "downloads")
    finally:
        lock.release()
    return prefix


def _install(prefix: Path, downloads: Path) -> None:
    import rattler

    from autonsga.irace import mirrors

    if (platform := str(rattler.Subdir.current())) not in PLATFORMS:
        raise NoIrace(f"irace is not installed, and conda-forge does not build it for {platform}.")
    if any(character.isspace() for character in str(prefix)):
        raise NoIrace(f"R cannot run from {prefix}. Set AUTONSGA_CACHE to a folder without spaces in its path.")

    async def solve_and_install() -> None:
        settings = mirrors.conda_settings()
        client = mirrors.client(settings)
        gateway, machine = rattler.Gateway(cache_dir=downloads, client=client), rattler.VirtualPackage.detect()
        records = await rattler.solve([mirrors.channel(settings)], PACKAGES, gateway=gateway, virtual_packages=machine)
        megabytes = sum(record.size or 0 for record in records) / 1e6
        notify(
            f"Installing R, irace and rpy2 from conda-forge into {prefix} "
            f"({megabytes:.0f} MB, and about 1.5 GB once unpacked). This happens once."
        )
        await rattler.install(records, prefix, cache_dir=downloads, client=client, show_progress=sys.stderr.isatty())

    for leftover in (prefix, downloads):  # of an interrupted install
        shutil.rmtree(leftover, ignore_errors=True)
    try:
        # In a thread of its own, because a notebook's thread already runs an event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, solve_and_install()).result()
    except Exception as error:
        reason = SECRET.sub("/", str(error).partition("\n")[0])[:150]
        raise NoIrace(f"could not install R and irace from conda-forge ({reason}).") from None
    shutil.rmtree(downloads, ignore_errors=True)
    (prefix / "complete").touch()
