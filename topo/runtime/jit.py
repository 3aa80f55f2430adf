"""The one decorator for compiled code."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from topo.runtime.progress import announce_compiling
from topo.runtime.sources import digest_at_import, short_digest, source_digest

F = TypeVar("F", bound=Callable[..., Any])

_CACHE_FILE = re.compile(
    r".+\.py\d+\w*(\.[0-9a-f]{16})+(\.\d+)?\.nb[ic]"
)  # as `_select` names them


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, inline: bool = False, borrows: bool = False) -> Callable[[F], F]: ...
def kernel(
    function: F | None = None, /, *, inline: bool = False, borrows: bool = False
) -> F | Callable[[F], F]:
    """Compile a function on first use, release the GIL while it runs, and cache it on disk.

    numba's own `parallel=True` is unsafe after a fork and between threads, so kernels use all
    cores through `parallel_map`. A kernel that `borrows` allocates and returns no arrays, and so
    can skip the atomic reference counts that dominate short calls.
    """

    def decorate(function: F) -> F:
        compiled = numba.njit(
            function,
            nogil=True,
            error_model="numpy",
            inline="always" if inline else "never",
            _nrt=not borrows,
            no_cfunc_wrapper=True,
        )
        with suppress(RuntimeError):  # no folder is writable: compile in each process
            compiled._cache = _Cache(function)
        return cast(F, compiled)

    return decorate if function is None else decorate(function)


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's cache, which by itself misses a change to a callee or a constant in another file.

    A file's name holds digests of the whole source of the kernel's package and of topo, and of the
    signature. So two processes that fill the cache at once can never pair one's index with the
    other's machine code.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._packages = sorted({"topo", function.__module__.partition(".")[0]})
        self._version = ".".join(map(digest_at_import, self._packages))

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._select(signature)
        found = super().load_overload(signature, context)
        if found is None:
            announce_compiling()
        return found

    def save_overload(self, signature: Any, data: Any) -> None:
        self._select(signature)
        with suppress(OSError):  # a full disk costs only a later compilation
            # After an upgrade under a running program, its code may be a mix of two versions.
            if ".".join(map(source_digest, self._packages)) == self._version:
                self._remove_other_versions()
                super().save_overload(signature, data)

    def _select(self, signature: Any) -> None:
        variant = short_digest(f"{numba.config.BOUNDSCHECK}{signature}".encode())
        self._cache_file = IndexDataCacheFile(
            cache_path=self._cache_path,
            filename_base=f"{self._impl.filename_base}.{self._version}.{variant}",
            source_stamp=None,
        )

    def _remove_other_versions(self) -> None:
        for file in Path(self._cache_path).glob("*.nb[ic]"):
            if self._version not in file.name and _CACHE_FILE.fullmatch(file.name):
                file.unlink(missing_ok=True)
