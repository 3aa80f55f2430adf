"""Output that is replaced whole or not at all, and the data that ships with the project."""

from __future__ import annotations

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

if TYPE_CHECKING:
    import pandas

_FORMULA = re.compile(r"'*(?:(?![+-]?\d+(\.\d+)?\Z)\s*[=+\-@]|[\t\r])")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which becomes `path` if the block succeeds."""
    if Path(path).is_char_device() or Path(path).is_fifo():
        yield Path(path)
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(4)}.{target.name}")
    try:
        scratch.touch(exist_ok=False)
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        if error.errno and str(error.filename or scratch) == str(scratch):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from None
        raise
    finally:
        scratch.unlink(missing_ok=True)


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
