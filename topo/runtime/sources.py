"""Digests of a package's source, which tell one copy of the code from another."""

import hashlib
import os
import sys
from functools import cache


def source_digest(package: str) -> str:
    """Digest all the source of a package, or the files beside a module that is in none."""
    module, sources = sys.modules[package], []
    top = os.path.dirname(getattr(module, "__file__", None) or "")
    for folder, subfolders, names in os.walk(top):
        inner = sorted(set(subfolders) - {"__pycache__"})
        subfolders[:] = inner if hasattr(module, "__path__") else []
        for name in sorted(names):
            if name.endswith(".py") and not name.startswith("."):  # not an editor's lock file
                with open(os.path.join(folder, name), "rb") as file:
                    sources.append(file.read())
    return short_digest(b"\0".join(sources))


digest_at_import = cache(source_digest)  # a process keeps the code that it loaded


def short_digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
