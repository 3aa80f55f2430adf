"""Output that is replaced whole or not at all, and the data that ships with the project."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    import pandas

_LONGEST_SUFFIX = 16
_FORMULA = re.compile(r"'*(?:(?![+-]?\d+(\.\d+)?\Z)\s*[=+\-@]|[\t\r])")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    if _is_stream(path):
        yield Path(path)
        return
    with _scratch_for(path) as scratch:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        target = Path(path).resolve()
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise a `ValueError` if `replacing(path)` would fail. Call it before a long computation."""
    name = os.fspath(path)
    folder = os.path.dirname(name) or "."
    if not name:
        raise ValueError("the name of the file to write is empty")
    if not os.path.isdir(folder):
        raise ValueError(f"cannot write {name}: there is no folder {folder}")
    if os.path.isdir(name):
        raise ValueError(f"cannot write {name}: it is a folder")
    try:
        if not _is_stream(name):
            with _scratch_for(name):
                pass
    except OSError as error:
        raise ValueError(f"cannot write {name}: {error.strerror}") from None


def _is_stream(path: str | os.PathLike[str]) -> bool:
    """Whether this is a device or a pipe. A name that the file system refuses is an `OSError`."""
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return False
    return stat.S_ISCHR(mode) or stat.S_ISFIFO(mode)


@contextmanager
def _scratch_for(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Make a hidden file beside `path` for the length of the block. Its errors name `path`."""
    # The name is short, because that of `path` may be the longest that the file system takes.
    suffix = Path(path).suffix[:_LONGEST_SUFFIX]
    scratch = Path(path).resolve().with_name(f".{secrets.token_hex(8)}{suffix}")
    try:
        scratch.touch(exist_ok=False)
        try:
            yield scratch
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        if error.errno and str(error.filename or scratch) == str(scratch):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise


def write_csv(
    frame: pandas.DataFrame, target: str | os.PathLike[str] | TextIO, **options: Any
) -> None:
    """Write a table's columns as CSV. Text that a spreadsheet would run gets a leading `'`."""
    safe = frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        risky = {x for x in frame[name].unique() if isinstance(x, str) and _FORMULA.match(x)}
        if risky:
            safe[name] = [f"'{x}" if x in risky else x for x in frame[name].tolist()]
    for name in frame.select_dtypes("float"):
        # Results repeat a few values many times, and formatting floats is most of the cost.
        safe[name] = frame[name].astype("category").cat.rename_categories(str)
    if isinstance(target, str | os.PathLike):
        with replacing(target) as scratch:
            safe.to_csv(scratch, index=False, **options)
    else:
        safe.to_csv(target, index=False, **options)


def unguarded(text: str) -> str:
    """Take off the `'` that `write_csv` put before this text, if it did."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def data_path(name: str) -> Path:
    """Locate a file of `datasets/`, which a wheel holds as `topo/_data`."""
    package = Path(__file__).parent.parent
    installed = package / "_data"
    return (installed if installed.is_dir() else package.parent / "datasets") / name
