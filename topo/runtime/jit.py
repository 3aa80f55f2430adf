"""The one decorator for compiled code."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic

from topo.runtime.progress import announce_compiling

F = TypeVar("F", bound=Callable[..., Any])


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
    """numba's cache, which by itself misses a change to a callee in another file.

    Each version of the sources, and each signature, gets files of its own. Two processes that
    fill the cache at once can then never pair one's index with the other's machine code.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._select(signature)
        found = super().load_overload(signature, context)
        if found is None:
            announce_compiling()
        return found

    def save_overload(self, signature: Any, data: Any) -> None:
        self._select(signature)
        with suppress(OSError):  # a full disk costs only a later compilation
            super().save_overload(signature, data)

    def _select(self, signature: Any) -> None:
        key = f"{_source_digest(self._py_func.__module__)}{numba.config.BOUNDSCHECK}{signature}"
        self._cache_file = IndexDataCacheFile(
            cache_path=self._cache_path,
            filename_base=f"{self._impl.filename_base}.{_digest(key.encode())}",
            source_stamp=None,
        )


@cache
def _source_digest(name: str) -> str:
    """Digest a module and the modules of all the kernels that it can reach."""
    reached, pending = {name}, [name]
    while pending:
        names = list(vars(sys.modules[pending.pop()]).values())
        modules = [value for value in names if isinstance(value, ModuleType)]
        for module in modules:
            if module.__name__.split(".")[0] == name.split(".")[0]:
                names += vars(module).values()
        callees = {v.__module__ for v in names if isinstance(v, Dispatcher | _Intrinsic)}
        pending += callees - reached
        reached |= callees
    files = (Path(str(sys.modules[module].__file__)) for module in sorted(reached))
    return _digest(b"".join(file.read_bytes() for file in files))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
