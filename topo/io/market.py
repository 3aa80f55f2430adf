"""Matrix Market. numpy reads the entries, and a fault is traced back to its line."""

import io
import re
from itertools import islice

import numpy as np

from topo.errors import plural
from topo.io.rows import Text
from topo.runtime.arrays import Floats, Int32s
from topo.tables.cells import NUMBER
from topo.tables.layout import BLANKS, Layout
from topo.tables.listings import Listing, claimed_size
from topo.tables.table import Fault
from topo.tables.ties import file_entries, note_zeros

_BANNER = re.compile(
    rb"\s*%+\s*MatrixMarket\s+matrix\s+(coordinate|array)\s+(pattern|real|double|\S*integer)\s+"
    rb"(general|symmetric)\s",
    re.I,
)


def read_market(data: bytes, layout: Layout) -> Listing:
    """Parse a real or pattern matrix. Its vertices are numbered from 1, as its entries are."""
    layout.allow("a matrix", "where", "missing", "encoding")
    text = Text(data, BLANKS)
    if not (banner := _BANNER.match(data)):
        raise Fault(
            "expected `%%MatrixMarket matrix`, then coordinate or array, then pattern, real or "
            "integer, then general or symmetric",
            1,
        )
    dense, symmetric = banner[1].lower() == b"array", banner[3].lower() == b"symmetric"
    line, size = next(text.rows(), (1, []))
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
        present = file_entries(
            table[:, -1], layout, lambda k: next(islice(text.rows(line), k, None))[0]
        )
        if not dense:
            note_zeros(table[:, -1])
        tails, heads = tails[present], heads[present]
    return Listing(range(1, n + 1), tails, heads, symmetric, named=False, matrix=True)


def _entries(text: Text, after: int, width: int) -> Floats:
    first = next(text.rows(after), None)
    if first is None:
        return np.empty((0, width))
    if width == 2 and len(first[1]) == 3:  # a "pattern" with values is common
        width = 3
    try:
        stream = io.TextIOWrapper(io.BytesIO(text.data), "utf-8")
        table = np.loadtxt(stream, comments="%", skiprows=after, ndmin=2)
        if table.shape[1] == width:
            return table
    except ValueError:
        pass
    for line, cells in text.rows(after):
        if len(cells) != width or not all(NUMBER.fullmatch(c) and "," not in c for c in cells):
            raise Fault(f"expected {plural(width, 'number')}, not {' '.join(cells)!r}", line)
    raise ValueError("the entries are not plain numbers")


def _indices(table: Floats, n: int, text: Text, after: int) -> Int32s:
    wrong = np.argwhere(~((table >= 1) & (table <= n) & (table == np.floor(table))))
    if len(wrong):
        line, cells = next(islice(text.rows(after), wrong[0, 0], None))
        raise Fault(f"found index {cells[wrong[0, 1]]}; indices start at 1 and end at {n:,}", line)
    return table.astype(np.int32) - 1
