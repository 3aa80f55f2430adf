"""The rules that find the columns of the two ends, when the caller has not named them."""

import re
import shlex
from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import Any

from topo.tables.cells import is_blank, number, plain, value
from topo.tables.layout import Layout
from topo.tables.table import Table

PAIRS = (
    "source/target from/to ego/alter src/dst src/dest src/tgt src/trg source/destination "
    "source/dest origin/destination origin/dest sender/receiver sender/recipient "
    "observer/observed follower/followee follower/followed citing/cited tail/head parent/child "
    "node1/node2 nodea/nodeb vertex1/vertex2 i/j u/v"
)
_FORMS = ("{}", "{}id", "id{}", "{}node", "node{}", "{}nodeid", "{}name", "{}label")
_SPELLINGS = [(x, *map(form.format, x.split("/"))) for x in PAIRS.split() for form in _FORMS]
_SOURCES = {source for _, source, _ in _SPELLINGS}

KEY = re.compile("(node|vertex|person|hh|household|user|p)?(id|name)|index|node|vertex|label")
PERSON = re.compile(
    "(id|name|label|node|vertex|agent|actor|user|person|member|author|respondent|household|hh|"
    "pid|alter|friend|neighbou?r|contact|partner|choice|nominee|nomination|character)(id)?[0-9ab]?"
)
NETWORK = re.compile("(village|school|class|classroom|network|graph)(id|no|number)?|vil(no)?")
WEIGHT = re.compile("weights?")

_SURVEY = "these rows seem to list several edges each, as in a survey"
_UNCLEAR = "it is unclear which are the ends"
_NODES = "this looks like a node table: it has no source and target columns"


def is_named(table: Table, place: int, pattern: re.Pattern[str]) -> bool:
    """Whether the whole name of a column fits the pattern."""
    return bool(table.names and pattern.fullmatch(plain(table.names[place])))


def named_ends(names: Sequence[Hashable]) -> list[tuple[int, int]]:
    """Find the pairs of names that mark a source and a target. `source` and `target` prevail."""
    places = {plain(name): k for k, name in reversed(list(enumerate(names)))}
    found: dict[str, tuple[int, int]] = {}
    for pair, source, target in () if _SOURCES.isdisjoint(places) else _SPELLINGS:
        if source in places and target in places:
            found.setdefault(pair, (places[source], places[target]))
    return [found["source/target"]] if "source/target" in found else list(found.values())


def is_unnamed(table: Table, place: int) -> bool:
    """Whether this is the first column, in which R and pandas write the row names."""
    return place == 0 and bool(table.names) and table.names[0] in ("", "Unnamed: 0")


def find_ends(table: Table, layout: Layout) -> list[int]:
    """Return the places of the source's column and of the targets', or refuse."""
    if layout.ends:
        ends = [table.place(key) for key in layout.ends]
        if len(set(ends)) < len(ends):
            raise ValueError(f"columns names one column twice: {layout.columns!r}")
        return ends
    if len(pairs := named_ends(table.names)) > 1:
        raise _ask(table, "several pairs of columns are named like a source and a target", pairs[0])
    chosen = [table.place(key) for key in layout.keys]
    apart = [k for k in chosen if is_named(table, k, NETWORK)] + chosen[-1:] * (
        layout.by is not None
    )
    free = [k for k in range(len(table.columns)) if k not in apart and not is_unnamed(table, k)]
    if len(free) < 2:
        raise table.unclear(
            "no row has two cells, so this is not an edge list; if another character separates "
            "them, pass --delimiter (in Python, delimiter=)"
        )
    source, target = pairs[0] if pairs else free[:2]
    stems = [plain(name).rstrip("0123456789") for name in table.names]
    alike = [k for k, stem in enumerate(stems) if stem == stems[target] and k in free]
    if set(alike) - {source, target} and (
        pairs or not (source in alike or is_named(table, source, NETWORK))
    ):
        raise _ask(table, _SURVEY, [source, *(k for k in alike if k != source)])
    if not pairs and not table.verbatim:
        _check_first_two(table, source, target, [k for k in free[2:] if k not in chosen])
    return [source, target]


def _check_first_two(table: Table, source: int, target: int, others: list[int]) -> None:
    """Refuse unless the values show that these two columns, and no others, hold the ends."""
    others = [k for k in others if not is_named(table, k, WEIGHT)]
    if table.declared or not (others or table.names):
        return
    values = {
        k: {value(cell) for cell in set(table.sample[k]) if not is_blank(cell)}
        for k in (source, target, *others)
    }

    def sharing(pair: Sequence[int]) -> tuple[float, int]:
        """The fraction and the number of values in common. Of two or fewer, only the number."""
        one, other = (values[k] for k in pair)
        count = len(one & other)
        return count / (len(one) + len(other) - count) if count > 2 else 0, count

    share, count = sharing((source, target))
    rivals = [p for p in combinations(values, 2) if sharing(p)[0] > share or sharing(p)[1] > count]
    # A table of vertices, or a survey, has one row for each value of its first column.
    people = values[source] if len(values[source]) == len(table.sample[source]) > 1 else set()
    named = [k for k in values if 2 * len(values[k] & people) > max(len(values[k]), count)]
    if len(named) > 2 and (rivals or count > 5):
        raise _ask(table, _SURVEY, named)
    nominees = count and (is_named(table, target, PERSON) or _has_words(values[target]))
    keyed = people and is_named(table, source, KEY) and not nominees
    if rivals and not (keyed and is_named(table, target, KEY)):
        cause = f"{_UNCLEAR}: another pair of columns shares more values"
        raise _ask(table, cause, max(rivals, key=sharing))
    ids = values[source] | values[target]
    if not rivals and (more := [k for k in others if _holds_ids(table, k, values[k], ids)]):
        raise _ask(table, _SURVEY, [source, target, *more])
    unlike = _has_words(values[source]) != _has_words(values[target])
    if keyed or (people and not count and (table.names or (unlike and others))):
        raise _ask(table, _NODES, [source, target])
    if is_named(table, target, WEIGHT):
        raise _ask(table, f"{_UNCLEAR}: the second column holds weights", [source, target])
    if not count and any(table.names or _has_words(values[k]) for k in others):
        raise _ask(table, f"{_UNCLEAR}: no two columns share a value", [source, target])


def _holds_ids(table: Table, place: int, values: set[Any], ids: set[Any]) -> bool:
    """Whether a further column may name more targets. Small weights look like ids too."""
    if _has_words(values & ids):
        return True
    if table.names:
        return len(values) > 1 and 2 * len(values & ids) >= len(values)
    if not table.columns[place].has_gaps:
        return False
    cells = [value(x) for x in table.columns[place].coded[0].tolist() if not is_blank(x)]
    integers = bool(cells) and all(isinstance(cell, int) for cell in cells)
    return _has_words(cells) or (integers and not _has_words(ids))


def _has_words(cells: Any) -> bool:
    return any(number(cell) is None for cell in cells)


def _ask(table: Table, cause: str, ends: Sequence[int]) -> ValueError:
    source, *targets = map(table.name, ends)
    advice = (
        f"name the ends, as in --columns {shlex.quote(','.join(map(str, [source, *targets])))} "
        f"(in Python, columns={(source, targets if targets[1:] else targets[0])!r})"
    )
    if not table.names and table.line_of:
        advice += (
            "; pass --format adjlist if each row is a vertex and those it observes, or --format "
            "matrix for a matrix. Quote names that hold the separator"
        )
    return table.unclear(f"{cause}; {advice}")
