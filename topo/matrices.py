"""The edges of a numpy or scipy matrix, and of a DataFrame, which may be a matrix too."""

from dataclasses import replace
from typing import Any

import numpy as np

from topo.tables.edges import table_listings
from topo.tables.ends import named_ends
from topo.tables.layout import Layout
from topo.tables.listings import Listing, Listings
from topo.tables.table import frame_table
from topo.tables.ties import tied_entries


def frame_listings(frame: Any, layout: Layout) -> Listings:
    """Read a DataFrame: a matrix if its rows and columns have the same names, or else edges."""
    layout.allow("a DataFrame, Stata or Parquet", "columns", "where", "missing", "by")
    matrix = None if set(layout.keys) - {"value", "weight"} else _square_frame(frame)
    if matrix is None:
        return table_listings(frame_table(frame), layout)
    if matrix.isna().to_numpy().any():  # as in a file, a blank is no tie where no cell holds 0
        matrix = matrix.astype(object).fillna(np.nan if (matrix == 0).any(axis=None) else 0)
    listing = matrix_listing(matrix.to_numpy(), layout)
    labels = matrix.index.tolist()
    if len(set(labels)) < len(labels):
        raise ValueError("a label of the DataFrame's index names more than one vertex")
    return {None: replace(listing, labels=labels, named=labels != list(range(len(labels))))}


def _square_frame(frame: Any) -> Any:
    """Return the frame with its columns in the order of its rows, if it is an adjacency matrix."""
    height, width = frame.shape
    if width == height + 1 and height > 1:
        frame = frame.set_index(frame.columns[0])  # the rows' names may be the first column
    elif width != height:
        return None
    rows, columns = frame.index.tolist(), frame.columns.tolist()
    # read_csv(index_col=0) gives numbers in the index and their text in the columns.
    for names in (rows, list(map(str, rows))):
        if set(names) == set(columns):
            place = {name: k for k, name in enumerate(columns)}
            return frame.iloc[:, [place[name] for name in names]]
    binary = height > 2 and not named_ends(columns)
    binary = binary and (frame.isin([0, 1]) | frame.isna()).all(axis=None)
    if binary and rows != list(range(height)):
        raise ValueError("for a DataFrame to be a matrix, its index must match its columns")
    return frame if binary else None  # Stata's columns must have names, such as v1, v2, …


def matrix_listing(matrix: Any, layout: Layout) -> Listing:
    """List the ties of a numpy or scipy matrix. Its diagonal may be NaN."""
    layout.allow("a matrix", "where", "missing")
    sparse = hasattr(matrix, "tocoo")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"an adjacency matrix must be square, and this has shape {matrix.shape}")
    if np.any(getattr(matrix, "mask", False)):
        raise ValueError("the adjacency matrix has a masked entry")
    entries = matrix.tocoo() if sparse else None
    values = np.asarray(matrix if entries is None else entries.data)
    if values.dtype.kind not in "biuf":
        try:
            values = values.astype(float, casting="unsafe" if values.dtype == object else "safe")
        except (TypeError, ValueError):
            raise ValueError("an adjacency matrix must hold real numbers") from None
    if entries is None:
        tails, heads = np.nonzero(values)
        values = values[tails, heads]
    else:
        tails, heads = entries.row, entries.col
    values = np.where((tails == heads) & np.isnan(values), 0.0, values)
    present = tied_entries(values, layout, lambda cause, _: ValueError(f"in the matrix, {cause}"))
    tails, heads = tails[present], heads[present]
    return Listing(range(matrix.shape[0]), tails, heads, False, named=False, matrix=True)
