"""The description of how a table's rows become edges."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from topo.errors import whole_number
from topo.runtime.arrays import Flags
from topo.tables.cells import as_values, is_missing, value, whole
from topo.tables.table import Column

BLANKS = " "  # as a delimiter, any run of spaces and tabs


@dataclass(frozen=True)
class Layout:
    """How rows become edges. `read_graph` explains the fields, and infers those left as `None`.

    >>> print(Layout(columns=("id", ["first", "second"]), where={"village": 2}, missing=[-99]))
    edges from column 'id' to 'first' and 'second', selected by 'village', without the id -99
    """

    columns: Any = None
    where: Mapping[Any, Any] | None = field(default=None, hash=False)
    missing: Any = None
    isolates: bool = False
    by: Hashable = None
    header: bool | None = None
    skip: int | None = None
    delimiter: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.columns is not None and (len(listed(self.columns)) != 2 or not self.ends[1:]):
            raise ValueError(
                "columns must be (source, target), or (source, [target, target, …]), "
                f"not {self.columns!r}"
            )
        if not isinstance(self.where, Mapping | None):
            raise ValueError(f"where must map a column to its values, not be {self.where!r}")
        if not isinstance(self.header, bool | None):
            raise ValueError("header must be True or False; `skip` counts the lines above it")
        if self.skip is not None:
            whole_number(self.skip, "skip")
        mark = self.delimiter
        if mark is not None and not (isinstance(mark, str) and len(mark.encode()) == 1):
            raise ValueError(f"the delimiter must be one ASCII character, not {mark!r}")
        if mark in ('"', "\n", "\r"):
            raise ValueError(f"{mark!r} cannot be the delimiter")

    @property
    def ends(self) -> list[Hashable]:
        """The source's column and then the targets', if they are given."""
        if self.columns is None:
            return []
        source, target = self.columns
        return [source, *listed(target)]

    @property
    def keys(self) -> list[Hashable]:
        """Every column that is mentioned."""
        return [*self.ends, *(self.where or ()), *([] if self.by is None else [self.by])]

    @property
    def codes(self) -> set[Any]:
        """The cells that `missing` calls nobody."""
        given = [] if self.missing is None else listed(self.missing)
        return {code if whole(code) is None else whole(code) for code in given} - {None}

    def allow(self, what: str, *names: str) -> None:
        """Refuse any option but these, since it would have no effect on this kind of input.

        `isolates` is always allowed, since declared vertices stay in any case.
        """
        for option in fields(self):
            given = getattr(self, option.name)
            unset = given is option.default or (isinstance(given, Mapping) and not given)
            if not unset and option.name not in (*names, "isolates"):
                raise ValueError(f"the option `{option.name}` does not apply to {what}")

    def __str__(self) -> str:
        def joined(items: Any) -> str:
            return " and ".join(map(repr, items))

        parts = {
            f"edges from column {joined(self.ends[:1])} to {joined(self.ends[1:])}": self.ends,
            f"selected by {joined(self.where or ())}": self.where,
            f"without the id {joined(sorted(self.codes, key=str))}": self.codes,
            "with isolates": self.isolates,
            f"one graph for each {self.by!r}": self.by is not None,
            f"after line {self.skip}": self.skip,
            "no header": self.header is False,
            f"separated by {self.delimiter!r}": self.delimiter not in (None, BLANKS),
            f"in {self.encoding}": self.encoding,
        }
        return ", ".join(part for part, holds in parts.items() if holds) or "all inferred"


def listed(items: Any) -> list[Any]:
    """Return a collection as a list, and anything else as a list of one."""
    return [items] if isinstance(items, str) or not np.iterable(items) else list(items)


def passing(column: Column, key: Hashable, test: Any) -> Flags:
    """Apply one entry of `where`. An empty cell fails a predicate, and equals only `None`."""
    if not callable(test):
        wanted = {None if is_missing(x) or x == "" else value(x) for x in listed(test)}
        return column.apply(lambda cells: [value(x) in wanted for x in cells], bool, None in wanted)
    try:
        return column.apply(
            lambda cells: [x is not None and bool(test(x)) for x in as_values(cells)], bool, False
        )
    except TypeError as error:
        raise ValueError(f"the condition on {key!r} does not fit its cells: {error}") from None
