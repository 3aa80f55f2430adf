"""The ids in the columns of the ends: which cells name one vertex, and which name nobody."""

import re
import unicodedata
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np

from topo.errors import warn
from topo.runtime import parallel_map, unguarded
from topo.runtime.arrays import Array, Int32s
from topo.tables.cells import as_ids, is_blank, is_code, plain, typed, whole
from topo.tables.layout import Layout
from topo.tables.table import Table, distinct_items, objects, translated

_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([,.'\s][0-9]{3})+")


def identify(table: Table, places: list[int], layout: Layout) -> tuple[Array, list[Int32s]]:
    """Return the labels, and for each of these columns each row's place among them, or −1."""
    first, *others = columns = [table.columns[k] for k in places]
    small = parallel_map(lambda column: column.naturals(4 * table.length), columns)
    ends = [cells for cells in small if cells is not None]
    if len(ends) == len(places):  # such ids serve as their own places
        labels = np.arange(max(x.max(initial=-1) for x in ends) + 1)
    else:
        labels, ends = first.coded_with(others)
    if labels.dtype == object:
        ids = _ids(labels.tolist(), table, layout.codes)
        if None not in ids and len(set(ids)) == len(ids):
            return objects(ids), ends
        (_, *distinct), found = distinct_items([None, *ids])
        return objects(distinct), [translated(x, found[1:] - 1) for x in ends]
    nobody = np.flatnonzero(np.isin(labels, [x for x in layout.codes if isinstance(x, int)]))
    return labels, [
        np.where(np.isin(x, nobody), np.int32(-1), x) if len(nobody) else x for x in ends
    ]


def _ids(cells: list[Any], table: Table, codes: set[Any]) -> list[Any]:
    """Return the id that each cell spells, or `None` for nobody."""
    if table.line_of:  # a file holds text, even where a column was read as integers
        cells = list(map(str, cells))
    cells = [unguarded(x) if isinstance(x, str) and "'" in x else x for x in cells]
    if not table.verbatim:
        return as_ids(cells, codes, table.na_is_name)
    names = iter(typed([x for x in cells if not is_code(x, codes)]))
    return [None if is_code(x, codes) else next(names) for x in cells]


def check_codes(table: Table, layout: Layout, labels: Array, ends: list[Int32s]) -> None:
    """A negative id that names nobody in turn is most likely a survey's code for no answer."""
    if layout.missing is not None and not layout.codes - {""}:
        return
    if labels.dtype == object:
        signed = [k for k, text in enumerate(map(str, labels.tolist())) if "-" in text]
        negative = np.array([k for k in signed if (whole(labels[k]) or 0) < 0], int)
    else:
        negative = np.flatnonzero(labels < 0)
    if len(negative) and not np.isin(ends[0], negative).any():
        for code in labels[negative[np.isin(negative, ends[1:])]][:1]:
            raise table.unclear(
                f"the target {code} may be a code for nobody; if so pass --missing={code} (in "
                f"Python, missing=[{code}]), and if it is a vertex, --missing '' (missing=[])"
            )
    if len(ends) > 2:
        named = np.sort(np.column_stack(ends[1:]))
        twice = named[:, 1:][(named[:, 1:] == named[:, :-1]) & (named[:, 1:] >= 0)]
        for code in labels[np.setdiff1d(twice, ends[0])[:1]].tolist():
            warn(f"{code!r} has no row and is named twice in one; if it is nobody, pass `missing`")


def check_labels(labels: list[Any], na_is_name: bool) -> None:
    """Tell of text that may have been meant as a number, as nobody, or as another label."""
    texts = [label for label in labels if isinstance(label, str)]
    if digits := set(filter(str.isdigit, texts)):
        for text in filter(_THOUSANDS.fullmatch, texts):
            if plain(text) in digits:
                raise ValueError(f"the id {plain(text)} is also written {text!r}; use one spelling")
        for odd in islice((x for x in texts if whole(x) is None), 1):
            warn(f"the labels stay text, because {odd!r} is not a plain integer")
    for code in [x for x in texts if len(x) < 5 and is_blank(x) and not na_is_name][:1]:
        warn(f"read {code!r} as a name; if it is nobody, pass --missing (in Python, missing=)")
    looks = [unicodedata.normalize("NFKC", text).casefold().strip(". ") for text in texts]
    if looks != texts and len(set(looks)) < len(looks):
        look = Counter(looks).most_common(1)[0][0]
        first, second, *_ = (text for text, own in zip(texts, looks, strict=True) if own == look)
        warn(f"several labels look like {first!r} but stay apart, such as {second!r}")
