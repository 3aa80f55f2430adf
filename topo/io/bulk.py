"""Large edge lists, compiled and on all cores. Any row that needs judgement is left to `scan`.

Libraries parse these quickly too, but then numbering the labels in order, and keeping 007 apart
from 7, takes as long again. Here each cell becomes a key for `Numbering` in the same pass.
"""

from collections.abc import Callable
from functools import partial
from itertools import islice, pairwise
from typing import Any

import numpy as np

from topo.graph import Labels
from topo.io.edgelists import MUTUAL, Columns, Ends
from topo.io.listings import typed
from topo.io.numbering import LENGTH_BITS, LENGTH_MASK, Array, Numbering, small_bound
from topo.io.sources import lines
from topo.runtime import chunks, cores, kernel, parallel_map, task, unguarded

_PIECE_BYTES = 1 << 20
_ABSENT = -1  # the key of the empty text at place 0
_TAB, _LF, _CR, _SPACE, _QUOTE, _HASH, _PERCENT, _ZERO = b'\t\n\r "#%0'
_BRACE, _CLOSING_BRACE, _APOSTROPHE = b"{}'"


def scan_regular(text: bytes, columns: Columns) -> Ends | None:
    """Give what `edgelists.scan` would, or `None` if some row needs its closer look."""
    vertices, kinds = Numbering(text), Numbering(text)
    pairs, codes, lone_rows = [np.empty((0, 2), np.int32)], [np.empty(0, np.int32)], [0]

    def number(wave: list[tuple[Array, Array]]) -> None:
        for keys, lone in wave:
            edges = ~lone if lone.any() else slice(None)
            pairs.append(vertices.numbers(keys[:, :2].ravel()).reshape(-1, 2)[edges])
            if columns.kind is not None:
                codes.append(kinds.numbers(keys[edges, 2].copy()))
            lone_rows.append(int(np.count_nonzero(lone)))

    pieces = _pieces(text, columns.header.line)
    wave: list[Any] = []
    with task("Reading", len(pieces)) as advance:
        for first, last in chunks(len(pieces), 4 * cores()):
            # Numbering goes in order, so one core numbers a wave while the others cut the next.
            cuts = [partial(_keys, text, *piece, columns) for piece in pieces[first:last]]
            jobs: list[Callable[[], Any]] = [partial(number, wave), *cuts]
            _, *wave = parallel_map(lambda job: job(), jobs)
            if any(piece is None for piece in wave):
                return None
            advance(last - first)
    number(wave)
    labels, answers = _labels(vertices, columns), [MUTUAL.get(k.lower()) for k in kinds.texts()]
    if labels is None or None in answers:
        return None
    mutual = None if columns.kind is None else np.array(answers, bool)[np.concatenate(codes)]
    tails, heads = parallel_map(lambda k: np.concatenate([p[:, k] for p in pairs]), range(2))
    return Ends(labels, tails, heads, mutual, sum(lone_rows))


def _keys(text: bytes, start: int, stop: int, columns: Columns) -> tuple[Array, Array] | None:
    """Return each row's keys, and which rows lack a target. Those get their source twice."""
    part = np.frombuffer(memoryview(text)[start:stop], np.uint8)
    if part[-1] != _LF:
        part = np.frombuffer(text[start:stop] + b"\n", np.uint8)
    wanted = [columns.header.source, columns.header.target]
    wanted += [] if columns.kind is None else [columns.kind]
    slots = np.full(columns.width, -1)
    slots[wanted] = range(len(wanted))
    most = np.count_nonzero(part == _LF) + np.count_nonzero(part == _CR)
    keys = np.full((most, len(wanted)), _ABSENT)
    count = _cut_rows(
        part, start, ord(columns.delimiter), slots, columns.doubt, small_bound(text), keys
    )
    keys, lone = keys[:count], keys[:count, 1] == _ABSENT
    if count < 0 or (keys[:, 0] == _ABSENT).any() or (columns.doubt and lone.any()):
        return None
    if lone.any():
        keys[lone, 1] = keys[lone, 0]
    return keys, lone


def _pieces(text: bytes, skipped_lines: int) -> list[tuple[int, int]]:
    cuts = [sum(len(line.encode()) for _, line in islice(lines(text), skipped_lines))]
    while cuts[-1] < len(text):
        cuts.append(text.find(b"\n", cuts[-1] + _PIECE_BYTES) + 1 or len(text))
    return list(pairwise(cuts))


def _labels(vertices: Numbering, columns: Columns) -> Labels | None:
    keys = vertices.firsts[: vertices.count]
    if (keys >= 0).all():
        return keys.copy()
    texts = vertices.texts()
    joined = "".join(texts)
    if "'" in joined:
        texts = list(map(unguarded, texts))
        if len(set(texts)) < len(texts):
            return None
    # An unprintable character may be an exotic space, a brace may open networkx's dict, and a
    # column's name may be a repeated header.
    header = columns.header
    repeated = bool(header.names) and header.names[header.source] in texts
    return typed(texts) if joined.isprintable() and "{" not in joined and not repeated else None


@kernel
def _cut_rows(
    part: Array, offset: int, delimiter: int, slots: Array, strict: bool, small: int, keys: Array
) -> int:
    """Fill a row of `keys` for each line. Return the number of rows, or −1 for an odd line."""
    count = column = filled = place = 0
    while place < len(part):
        start, value, byte = place, 0, part[np.uint64(place)]  # unsigned: no test for wrapping
        while _ZERO <= byte <= _ZERO + 9:
            value = value * 10 + byte - _ZERO
            place += 1
            byte = part[np.uint64(place)]
        stop = place
        if byte != delimiter and not _ends_line(byte):
            start, stop, place, value = _cell(part, start, delimiter, column)
            byte = part[place]
        if stop > start:
            if column >= len(slots) or stop - start > LENGTH_MASK:
                return -1
            plain = stop - start == 1 or (stop - start < 10 and part[np.uint64(start)] != _ZERO)
            if not (plain and 0 <= value < small):
                value = ~((offset + start) << LENGTH_BITS | stop - start)
            if slots[column] >= 0:
                keys[count, slots[column]] = value
            filled = column + 1
        elif stop < start:
            return -1
        place += 1
        if _ends_line(byte):
            if strict and 0 < filled < len(slots):
                return -1
            count += filled > 0
            column = filled = 0
        elif stop > start or delimiter != _SPACE:
            column += 1
    return count


@kernel
def _cell(part: Array, start: int, delimiter: int, column: int) -> tuple[int, int, int, int]:
    """Return the start and stop of a cell's text, the cell's end, and its natural value or −1.

    A comment is an empty cell, and a stop before the start marks an odd one.
    """
    blanks = delimiter == _SPACE
    while part[start] == _SPACE and not blanks:
        start += 1
    first, end = part[start], start
    if first in (_HASH, _PERCENT, _BRACE):
        while not _ends_line(part[end]):
            end += 1
        comment = column == 0 and first != _BRACE and part[start + 1] <= _SPACE
        data = column > 1 and first == _BRACE and part[end - 1] == _CLOSING_BRACE  # networkx's
        data = data and (end == start + 2 or part[start + 1] in (_QUOTE, _APOSTROPHE))
        return start, start if comment else end if data else -1, end, -1
    quoted = first == _QUOTE
    start = end = start + quoted
    while part[end] >= _SPACE and part[end] != (_QUOTE if quoted else delimiter):
        end += 1
    stop, closed = end, part[end] == _QUOTE and end > start
    while not quoted and stop > start and part[stop - 1] == _SPACE:
        stop -= 1
    end += closed
    while part[end] == _SPACE and not blanks:
        end += 1
    ended = _ends_line(part[end]) or part[end] == delimiter or (blanks and part[end] == _TAB)
    value = 0
    for place in range(start, min(stop, start + 10)):
        digit = part[place] - _ZERO
        value = value * 10 + digit if 0 <= digit <= 9 and value >= 0 else -1
    return start, stop if ended and closed == quoted else -1, end, value


@kernel
def _ends_line(byte: int) -> bool:
    return (byte == _LF) | (byte == _CR)
