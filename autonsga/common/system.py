"""What autonsga needs of the machine: its cores, a cache folder, and files read and written whole."""

import os
import sys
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
    """The text of one of the user's files."""
    try:
        if os.path.getsize(path) > limits.FILE_BYTES:
            raise UserError(f"the {what} {path} is larger than the limit of {limits.FILE_BYTES // 2**20} MB.")
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"cannot read the {what} {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise UserError(f"the {what} {path} is not UTF-8 text. Save it as UTF-8.") from None


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that a crash or a full disk leaves the old content or the new, never a part."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
