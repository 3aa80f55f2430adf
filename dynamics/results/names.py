"""Agents' names, cut to fit a sentence or a picture."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import takewhile

_NAMED = 5
_NAME_LENGTH, _SHORT, _SHORTEST = 30, 16, 9  # letters


def names(labels: Sequence[Hashable]) -> str:
    """List the first few of these agents."""
    more = f" and {len(labels) - _NAMED:,} more" * (len(labels) > _NAMED)
    return ", ".join(_without_middle(str(x), _NAME_LENGTH) for x in labels[:_NAMED]) + more


def short_names(labels: Sequence[Hashable], length: int = _SHORT) -> list[str] | None:
    """Shorten names so that they can still be told apart, or return `None`.

    >>> short_names(["Household number 7, East Street", "Household number 71, East Street"])
    ['…number 7…', '…number 71…']
    """
    texts = ["".join(c if c.isprintable() else " " for c in str(label)) for label in labels]
    for choice in (_without_shared_ends(texts, length), texts):
        short = [_without_middle(text, length) for text in choice]
        if len(set(short)) == len(set(texts)):
            return short
    return None


def names_on_graph(labels: Sequence[Hashable], crowded: bool) -> list[str] | None:
    """Return `short_names` for a drawing. In a `crowded` one, long names are cut down further."""
    too_long = any(len(str(label)) > _SHORT for label in labels)
    return short_names(labels, _SHORTEST if crowded and too_long else _SHORT)


def _without_middle(text: str, length: int) -> str:
    half = (length - 1) // 2
    return text if len(text) <= length else f"{text[: length - 1 - half]}…{text[-half:]}"


def _without_shared_ends(texts: list[str], length: int) -> list[str]:
    """Keep of the long names the words in which they differ, and one before those if it fits."""
    long = {text: re.findall(r"[^\W_]+[\W_]*|[\W_]+", text) for text in texts if len(text) > length}
    if len(long) < 2:
        return texts
    start = _shared_words(long.values())
    end = _shared_words(words[start:][::-1] for words in long.values())
    for first in (max(start - 1, 0), start):
        short = {
            text: "…" * bool(first)
            + "".join(words[first : len(words) - end]).strip(" ,")
            + "…" * bool(end)
            for text, words in long.items()
        }
        if max(map(len, short.values())) <= length:
            break
    return [short.get(text, text) for text in texts]


def _shared_words(names: Iterable[list[str]]) -> int:
    """Count the words with which all the names start."""
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))))
