"""From a path, standard input or a stream to its contents, and from a fault to its place."""

import codecs
import io
import os
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from xopen import xopen

from topo.errors import TooLarge
from topo.tables.table import Fault

MAX_FILE_BYTES = 2**30

Source = str | os.PathLike[str] | IO[Any]

_PACKED = ("gz", "bz2", "xz", "zst", "zip")


class MissingFile(FileNotFoundError, ValueError):
    """Bad input is a `ValueError`, and Python programs expect a `FileNotFoundError`."""


class _Nameless(io.RawIOBase):
    """xopen would trust a name, which still ends in .gz once a browser or `gzip.open` unpacks."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._stream.readinto(buffer))


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else os.fspath(source)
    if not hasattr(source, "read"):
        raise ValueError(f"expected a path, '-' or an open file, not a {type(source).__name__}")
    return str(getattr(source, "name", "the stream"))


def suffix_of(name: str) -> str:
    """Return the suffix that names the format: "csv" for a.csv and for a.CSV.gz."""
    suffixes = [suffix[1:] for suffix in PurePosixPath(name.lower()).suffixes]
    return next((s for s in reversed(suffixes) if s not in _PACKED), "")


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
    """Yield the source as a stream, which is decompressed as it is read."""
    with ExitStack() as stack:
        stream: Any = source
        if source == "-":
            stream = getattr(sys.stdin, "buffer", sys.stdin)
        elif isinstance(source, str | os.PathLike):
            stream = stack.enter_context(open(os.path.expanduser(source), "rb"))
        try:
            if not isinstance(stream.read(0), str):
                stream = xopen(io.BufferedReader(_Nameless(stream)), "rb", threads=0)
            yield stream
        except EOFError:
            raise ValueError("the compressed data ends early, so the file is truncated") from None
        except (ValueError, MemoryError, Warning):
            raise
        except Exception as error:  # each decompressor has errors of its own
            raise ValueError(f"the data is damaged or truncated ({error})") from error


def contents(source: Source, encoding: str | None = None) -> bytes:
    """Return all the source's bytes: decompressed, and out of the archive if it is one."""
    with opened(source) as stream:
        data = _read_all(stream, encoding)
        if zipfile.is_zipfile(io.BytesIO(data)):
            archive = zipfile.ZipFile(io.BytesIO(data))
            names = [member.filename for member in archive.infolist() if not member.is_dir()]
            is_workbook = "xl/workbook.xml" in names
            return data if is_workbook else _read_all(archive.open(_graph_member(names)))
        if b"\0" in data[:512] and tarfile.is_tarfile(io.BytesIO(data)):
            with tarfile.open(fileobj=io.BytesIO(data)) as bundle:
                names = [member.name for member in bundle if member.isfile()]
                return _read_all(bundle.extractfile(_graph_member(names)))
        return data


def as_utf8(data: bytes, encoding: str | None = None) -> bytes:
    """Return text as UTF-8. Unless `encoding` is given, it is that, or UTF-16 with its mark."""
    marked = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    advice = (
        "pass its --encoding (in Python, encoding=), such as cp1252 for Excel's CSV on Windows, "
        "unless it is a binary file or a truncated archive"
    )
    try:
        if encoding or not data.isascii():  # ASCII is UTF-8 already, which spares two copies
            text = data.decode(encoding or ("utf-16" if marked else "utf-8"))
            data = text.removeprefix("\ufeff").encode()
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Fault(f"this is not {error.encoding.upper()} text; {advice}", line) from None
    if b"\0" in data:
        raise ValueError(f"this text holds null characters; {advice}")
    return data


def _read_all(stream: Any, encoding: str | None = None) -> bytes:
    data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise TooLarge(f"a graph file may hold {MAX_FILE_BYTES:,} bytes once decompressed")
    if encoding and isinstance(data, str):
        raise ValueError("a stream of text is decoded already, so it takes no encoding")
    return data.encode() if isinstance(data, str) else bytes(data)


def _graph_member(names: list[str]) -> str:
    """Pick the graph from among the notes that publishers pack with it."""
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise ValueError("this office document is no .xlsx workbook; save the sheet as CSV")
    files = {name: PurePosixPath(name).name.lower() for name in names}
    data = [name for name, file in files.items() if not file.startswith((".", "readme"))]
    marked = [n for n in data if files[n].startswith("out.") or suffix_of(n) in ("gml", "mtx")]
    if len(marked or data) != 1:
        listed = ", ".join(data[:10])
        raise ValueError(
            f"the archive holds {len(data)} files ({listed}); unpack it and choose one"
        )
    return (marked or data)[0]
