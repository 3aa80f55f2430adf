"""From a path, standard input or a stream to its contents, and from a fault to its place."""

import bz2
import gzip
import io
import json
import lzma
import os
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from topo.errors import TooLarge

MAX_FILE_BYTES = 2**30

Source = str | os.PathLike[str] | IO[Any]

_COMPRESSIONS: dict[str, tuple[Any, Any]] = {
    "gzip": (b"\x1f\x8b", gzip.open),
    "bzip2": (tuple(b"BZh%d1AY" % level for level in range(1, 10)), bz2.open),
    "xz": (b"\xfd7zXZ", lzma.open),
}
_DAMAGE = (OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError, RuntimeError)


class Fault(ValueError):
    """Something wrong at one line of a file. `naming` adds the file's name."""

    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause, line)
        self.cause, self.line = cause, line

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


class MissingFile(FileNotFoundError, ValueError):
    """Bad input is a `ValueError`, and Python programs expect a `FileNotFoundError`."""


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    if not hasattr(source, "read"):
        raise ValueError(f"expected a path, '-' or an open file, not a {type(source).__name__}")
    return str(getattr(source, "name", "the stream"))


def suffix_of(name: str) -> str:
    """Return the suffix that names the format: "csv" for a.csv and for a.CSV.gz."""
    suffixes = [suffix[1:] for suffix in PurePosixPath(name.lower()).suffixes]
    return next((s for s in reversed(suffixes) if s not in ("gz", "bz2", "xz", "zip")), "")


@contextmanager
def naming(source: Source) -> Iterator[str]:
    """Yield the source's name, and start every complaint from inside the block with it."""
    name = name_of(source)
    try:
        yield name
    except FileNotFoundError:
        raise MissingFile(f"{name}: no such file") from None
    except OSError as error:
        raise ValueError(f"{name}: {error.strerror or error}") from None
    except ValueError as error:
        kind = TooLarge if isinstance(error, TooLarge) else ValueError
        raise kind(f"{name}{',' if isinstance(error, Fault) else ':'} {error}") from None


@contextmanager
def opened(source: Source) -> Iterator[IO[Any]]:
    """Yield the source as a stream, decompressed if its first bytes say that it is compressed."""
    with ExitStack() as stack:
        stream: Any = source
        if source == "-":
            stream = getattr(sys.stdin, "buffer", sys.stdin)
        elif isinstance(source, str | os.PathLike):
            stream = stack.enter_context(open(os.path.expanduser(source), "rb"))
        if isinstance(stream, io.BytesIO):
            stream = io.BufferedReader(io.BytesIO(stream.read()))
        start = stream.peek(8) if hasattr(stream, "peek") else b""
        for kind, (magic, decompress) in _COMPRESSIONS.items():
            if start.startswith(magic):
                stack.enter_context(_unpacking(kind))
                stream = stack.enter_context(decompress(stream))
        yield stream


def contents(source: Source) -> bytes:
    """Return all the source's bytes: decompressed, and out of the archive if it is one."""
    with opened(source) as stream:
        data = _read_all(stream)
    if data.startswith(b"PK\x03\x04"):
        with _unpacking("zip"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [member.filename for member in archive.infolist() if not member.is_dir()]
            return _read_all(archive.open(_graph_member(names)))
    if data[257:263] in (b"ustar\0", b"ustar ") and b"\0" in data[:257]:
        with _unpacking("tar"), tarfile.open(fileobj=io.BytesIO(data)) as bundle:
            names = [member.name for member in bundle if member.isfile()]
            return _read_all(bundle.extractfile(_graph_member(names)))
    return data


def as_utf8(data: bytes) -> bytes:
    """Return UTF-8, UTF-16 or UTF-32 text as UTF-8 without a byte-order mark."""
    encoding = json.detect_encoding(data)
    try:
        text = data if encoding == "utf-8" and data.isascii() else data.decode(encoding).encode()
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise Fault("this is not UTF-8 text; save the file in the UTF-8 encoding", line) from None
    if b"\0" in text:
        raise ValueError("this holds binary data, not a graph in a text format")
    return text


def lines(text: bytes) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, lazily, whichever line ending the file has."""
    return enumerate(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), 1)


def _read_all(stream: Any) -> bytes:
    data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(f"a graph file may hold {MAX_FILE_BYTES:,} bytes once decompressed")
    return data.encode() if isinstance(data, str) else bytes(data)


@contextmanager
def _unpacking(kind: str) -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise ValueError(f"the {kind} data ends early, so the file is truncated") from None
    except _DAMAGE as error:
        raise ValueError(f"the {kind} data is damaged or truncated ({error})") from None


def _graph_member(names: list[str]) -> str:
    """Pick the graph from among the notes that publishers pack with it."""
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise ValueError("this is an Excel or other office document; save the sheet as CSV")
    files = {name: PurePosixPath(name).name.lower() for name in names}
    data = [name for name, file in files.items() if not file.startswith((".", "readme"))]
    marked = [n for n in data if files[n].startswith("out.") or suffix_of(n) in ("gml", "mtx")]
    if len(marked or data) != 1:
        raise ValueError(f"the archive holds {len(data)} files; unpack it and choose one")
    return (marked or data)[0]
