"""Matrix Market. numpy reads the entries, and a fault is traced back to its line."""

import io
import re
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from topo.errors import plural, warn
from topo.io.listings import Listing, claimed_size, note_ignored
from topo.io.matrices import entry
from topo.io.rows import BLANKS, NUMBER, rows
from topo.io.sources import Fault

_BANNER = re.compile(
    rb"\s*%+\s*MatrixMarket\s+matrix\s+(coordinate|array)\s+(pattern|real|double|\S*integer)\s+"
    rb"(general|symmetric)\s",
    re.I,
)


def read_market(text: bytes) -> Listing:
    """Parse a real or pattern matrix. Its vertices are numbered from 1, as its entries are."""
    if not (banner := _BANNER.match(text)):
        raise Fault(
            "expected `%%MatrixMarket matrix`, then coordinate or array, then pattern, real or "
            "integer, then general or symmetric",
            1,
        )
    dense, symmetric = banner[1].lower() == b"array", banner[3].lower() == b"symmetric"
    line, size = next(rows(text, BLANKS), (1, []))
    if len(size) != 3 - dense or not all(re.fullmatch("[0-9]{1,30}", cell) for cell in size):
        raise Fault(f"expected the numbers of rows, columns{' and entries' * (not dense)}", line)
    n, columns = claimed_size(int(size[0])), int(size[1])
    if n != columns:
        raise Fault(f"the matrix is {n:,} by {columns:,}, not square", line)
    promised = int(size[2]) if not dense else n * (n + 1) // 2 if symmetric else n * n
    table = _entries(text, line, 1 if dense else 2 if banner[2].lower() == b"pattern" else 3)
    if len(table) != promised:
        cause = ", so it is truncated" if len(table) < promised else ""
        raise ValueError(
            f"the header promises {promised:,} entries and the file has {len(table):,}{cause}"
        )
    if dense:  # column by column
        heads, tails = np.triu_indices(n) if symmetric else np.divmod(np.arange(n * n), n or 1)
    else:
        tails, heads = _indices(table[:, :2], n, text, line).T
    if table.shape[1] != 2:
        present = _nonzero(table[:, -1], text, line)
        if not dense and not present.all():
            warn(f"dropped {plural(int((~present).sum()), 'stored zero')}: a zero is no edge")
        tails, heads = tails[present], heads[present]
    return Listing(range(1, n + 1), tails, heads, symmetric, named=False, matrix=True)


def _entries(text: bytes, after: int, width: int) -> NDArray[np.float64]:
    first = next(rows(text, BLANKS, after=after), None)
    if first is None:
        return np.empty((0, width))
    if width == 2 and len(first[1]) == 3:  # a "pattern" with values is common
        width = 3
    try:
        stream = io.TextIOWrapper(io.BytesIO(text), "utf-8")
        table = np.loadtxt(stream, comments="%", skiprows=after, ndmin=2)
        if table.shape[1] == width:
            return table
    except ValueError:
        pass
    for line, cells in rows(text, BLANKS, after=after):
        if len(cells) != width or not all(NUMBER.fullmatch(c) and "," not in c for c in cells):
            raise Fault(f"expected {plural(width, 'number')}, not {' '.join(cells)!r}", line)
    raise ValueError("the entries are not plain numbers")


def _indices(table: NDArray[np.float64], n: int, text: bytes, after: int) -> NDArray[np.int32]:
    wrong = np.argwhere(~((table >= 1) & (table <= n) & (table == np.floor(table))))
    if len(wrong):
        line, cells = next(islice(rows(text, BLANKS, after=after), wrong[0, 0], None))
        raise Fault(f"found index {cells[wrong[0, 1]]}; indices start at 1 and end at {n:,}", line)
    return table.astype(np.int32) - 1


def _nonzero(values: NDArray[np.float64], text: bytes, after: int) -> NDArray[np.bool_]:
    for wrong in np.flatnonzero(~(values >= 0))[:1]:
        line, cells = next(islice(rows(text, BLANKS, after=after), wrong, None))
        entry(cells[-1], line)  # which raises
    if not np.isin(values, (0, 1)).all():
        note_ignored("the sizes of the nonzero entries")
    return values > 0
