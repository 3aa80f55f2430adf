"""The ids in the columns of the ends: which cells name one vertex, and which name nobody."""

import re
import unicodedata
from collections import Counter
from itertools import chain, islice
from operator import is_
from typing import Any

import numpy as np

from topo.errors import warn
from topo.runtime import parallel_map, unguarded
from topo.runtime.arrays import Array, Int32s
from topo.tables.cells import as_ids, is_blank, is_code, plain, typed, whole
from topo.tables.layout import Layout
from topo.tables.table import Table, distinct_items, objects

_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}([,.'\s][0-9]{3})+")


def identify(table: Table, places: list[int], layout: Layout) -> tuple[Array, list[Int32s]]:
    """Return the labels, and for each of these columns each row's place among them, or −1."""
    codes = [code for code in layout.codes if isinstance(code, int)]
    small = parallel_map(lambda k: table.columns[k].naturals(4 * table.length), places)
    ends = [cells for cells in small if cells is not None]
    if len(ends) == len(places):  # such ids serve as their own places
        ends = [np.where(np.isin(x, codes), np.int32(-1), x) if codes else x for x in ends]
        return np.arange(max(x.max(initial=-1) for x in ends) + 1), ends
    coded = parallel_map(lambda k: table.columns[k].coded, places)
    if all(values.dtype.kind == "i" for values, _ in coded):
        labels, inverse = np.unique(np.concatenate([x for x, _ in coded]), return_inverse=True)
        found = np.where(np.isin(labels, codes)[inverse], -1, inverse).astype(np.int32)
    else:
        cells = list(chain.from_iterable(values.tolist() for values, _ in coded))
        labels, found = _spelled(cells, table, layout.codes)
    maps = np.split(found, np.cumsum([len(values) for values, _ in coded]))

    def row_places(k: int) -> Int32s:
        with_nobody: Int32s = np.append(maps[k], np.int32(-1))
        return with_nobody[coded[k][1]]

    return labels, parallel_map(row_places, range(len(places)))


def _spelled(cells: list[Any], table: Table, codes: set[Any]) -> tuple[Array, Int32s]:
    """Return the labels that these cells spell, and each cell's place among them."""
    if table.line_of:  # a file holds text, even where a column was read as integers
        cells = list(map(str, cells))
    spellings, found = distinct_items(cells)
    ids = [unguarded(x) if isinstance(x, str) and "'" in x else x for x in spellings]
    if table.verbatim:
        names = iter(typed([x for x in ids if not is_code(x, codes)]))
        ids = [None if is_code(x, codes) else next(names) for x in ids]
    else:
        ids = as_ids(ids, codes, table.na_is_name)
    if all(map(is_, ids, spellings)):
        return objects(ids), found
    (_, *labels), places = distinct_items([None, *ids])
    return objects(labels), (places[1:] - 1)[found]


def check_codes(table: Table, layout: Layout, labels: Array, ends: list[Int32s]) -> None:
    """A negative id that names nobody in turn is most likely a survey's code for no answer."""
    if layout.missing is not None and not layout.codes - {""}:
        return
    if labels.dtype == object:
        signed = [k for k, text in enumerate(map(str, labels.tolist())) if text[:1] == "-"]
        negative = np.array([k for k in signed if whole(labels[k])], int)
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
