"""Matrix Market, whose entries are a table below the line that gives the sizes."""

import re

import numpy as np

from topo.errors import plural
from topo.tables.layout import BLANKS, Layout
from topo.tables.listings import Listing, claimed_size
from topo.tables.rows import Text
from topo.tables.table import Fault
from topo.tables.text import text_table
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
    table, width = (
        text_table(text, (line, [])),
        1 if dense else 2 + (banner[2].lower() != b"pattern"),
    )
    width += width == 2 == len(table.columns) - 1  # a "pattern" with values is common
    cells = np.full((max(width, len(table.columns)), table.length), np.nan)
    for k, column in enumerate(table.columns):
        cells[k] = column.numbers
    for row in np.flatnonzero(np.isnan(cells[:width]).any(0) | ~np.isnan(cells[width:]).all(0)):
        raise table.fault(f"expected {plural(width, 'number')}, and none may be NaN", int(row))
    if table.length != promised:
        raise ValueError(
            f"the header promises {promised:,} entries and the file has {table.length:,}"
            + ", so it is truncated" * (table.length < promised)
        )
    if dense:  # column by column
        heads, tails = np.triu_indices(n) if symmetric else np.divmod(np.arange(n * n), n or 1)
    else:
        for row, k in np.argwhere(((cells < 1) | (cells > n) | (cells != cells.round()))[:2].T):
            cause = f"found index {cells[k, row]:.15g}; indices start at 1 and end at {n:,}"
            raise table.fault(cause, row)
        tails, heads = cells[:2].astype(np.int32) - 1
    if width != 2:
        present = file_entries(cells[width - 1], layout, table.fault)
        note_zeros(cells[width - 1, : 0 if dense else None])
        tails, heads = tails[present], heads[present]
    return Listing(range(1, n + 1), tails, heads, symmetric, named=False, matrix=True)
