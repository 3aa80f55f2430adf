"""Saved results: one JSON file with a version and a checksum. Nothing in it is ever run."""

from __future__ import annotations

import json
import os
import zlib
from typing import Any

from topo.runtime import replacing

FORMAT, VERSION = "dynamics-result", 1

_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, ImportError)


class Saved:
    """Gives `save` to a result that is a dataclass. `encoding` lists what its fields may hold."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result for `dynamics.load`, replacing the file whole or not at all."""
        from dynamics.results.encoding import encode

        parts = encode(self)
        header = {"format": FORMAT, "version": VERSION, "type": type(self).__name__}
        text = json.dumps(header | {"crc32": _checksum(parts), "parts": parts})
        with replacing(path) as scratch:
            scratch.write_text(text + "\n", "ascii")


def load(path: str | os.PathLike[str]) -> Any:
    """Read any result that its `save` wrote, with its labels, fractions and proved bounds.

    Raises:
        ValueError: The file is not a saved result, is damaged, or has a later version.
    """
    from dynamics.results.encoding import decode

    with open(path, "rb") as file:
        start = file.read(4096)
        if FORMAT.encode() not in start:
            hint = "; a report's data is saved under a name that ends in .json"
            raise ValueError(
                f"{path} is not a result written by .save() or --save{hint * (b'<html' in start)}"
            )
        text = start + file.read()
    try:
        stored = json.loads(text)
        if stored["format"] != FORMAT:
            raise ValueError
        if (version := stored["version"]) == VERSION:
            if stored["crc32"] != _checksum(stored["parts"]):
                raise ValueError
            if not isinstance(result := decode(stored["parts"]), Saved):
                raise ValueError
            return result
    except (*_DAMAGE, RecursionError, zlib.error) as error:
        raise ValueError(f"{path} is damaged, and cannot be read as a saved result") from error
    raise ValueError(f"{path} has result format {version!r}, and this release reads {VERSION}")


def _checksum(parts: list[Any]) -> int:
    return zlib.crc32(json.dumps(parts, sort_keys=True).encode())
