"""What autonsga needs of the machine: its cores, a cache folder, and files read and written whole."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from autonsga.common import limits
from autonsga.common.errors import UserError


def cores() -> int:
    """The cores that this process may use, which under a cluster's scheduler are not all of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def notify(message: str) -> None:
    """Tell the user something. Standard output is kept for results."""
    print(message, file=sys.stderr, flush=True)


def cache_folder() -> Path:
    """Where the compiled engine and R are kept."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("AUTONSGA_CACHE") or user_cache_path("autonsga")).absolute()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"cannot create the cache {folder} ({error.strerror}). Set AUTONSGA_CACHE to a folder that you can write."
        ) from None
    return folder


def read_text(path: str | Path, what: str) -> str:
    """The text of one of the user's files, which may be a pipe."""
    try:
        status = os.stat(path)
        if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode):
            raise UserError(f"the {what} {path} is a device. Give a file.")
        if status.st_size <= limits.FILE_BYTES:
            with open(path, encoding="utf-8-sig") as file:
                text = file.read(-1 if stat.S_ISREG(status.st_mode) else limits.FILE_BYTES + 1)
            if len(text) <= limits.FILE_BYTES:
                return text
    except OSError as error:
        raise UserError(f"cannot read the {what} {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UserError(f"the {what} {path} is not UTF-8 text. Save it as UTF-8.") from None
    raise UserError(f"the {what} {path} is larger than the limit of {limits.FILE_BYTES // 2**20} MB.")


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device or an open descriptor: it takes content once, and has no files beside it."""
    is_descriptor = os.path.abspath(path).startswith(("/dev/fd/", "/dev/std", "/proc/"))
    return is_descriptor or path.is_fifo() or path.is_char_device()


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that a crash or a full disk leaves the old content or the new, never a part.

    A link stays a link, a stream stays a stream, and a file keeps its permissions.
    """
    data = content.encode() if isinstance(content, str) else content
    if is_stream(path):
        with path.open("ab") as stream:
            stream.write(data)
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".autonsga-{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(data)
        with suppress(OSError):  # there is no earlier file, or the file system has no permissions
            partial.chmod(stat.S_IMODE(target.stat().st_mode))
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            partial.unlink()
