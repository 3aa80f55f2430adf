"""Tables, JSON, CSV and plots: the options that ask for them, and the writing."""

from __future__ import annotations

import functools
import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import click

from topo.console.paths import OutputFile
from topo.runtime import replacing, write_csv

if TYPE_CHECKING:
    import pandas

Command = Callable[..., None]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_JSON_ROWS = 20_000
_PICTURES = (".png", ".pdf", ".svg", ".eps", ".jpg", ".jpeg")


def notice(message: str) -> None:
    """Write to standard error."""
    print("\n".join(map(_printable, message.split("\n"))), file=sys.stderr)


@dataclass(frozen=True)
class Table:
    """Rows for the terminal. Every cell is shown as plain text, and `None` as a blank."""

    columns: Sequence[str]
    rows: Iterable[Sequence[object]]

    @staticmethod
    def of(records: Sequence[Mapping[str, object]]) -> Table:
        """Make a table with a row for each record and a column for each key."""
        headings = [key.replace("_", " ") for key in records[0]]
        return Table(headings, [list(record.values()) for record in records])


def to_frame(records: Sequence[Any], columns: Sequence[str] | None = None) -> pandas.DataFrame:
    """Make the frame that `--csv` writes from one record for each row."""
    import pandas

    return pandas.DataFrame(records, columns=columns)


@dataclass(frozen=True)
class Output:
    """Where a command's result goes, and in what form."""

    json: bool = False
    csv: bool = False
    path: Path | None = None
    plot: Path | None = None

    def emit(
        self,
        *,
        text: Callable[[], Iterable[str | Table]],
        data: Callable[[], object],
        frame: Callable[[], pandas.DataFrame] | None = None,
        plot: Callable[[], Any] | None = None,
    ) -> None:
        """Write the result. Only the forms that were asked for are built.

        Args:
            text: Gives the lines and tables for the terminal.
            data: Gives what `--json` writes. It may hold frames, arrays and objects with a
                `to_dict`. NaN and infinity become null.
            frame: Gives what `--csv` writes.
            plot: Draws on new axes and returns them, as a result's `plot` does.
        """
        with self._stream() as stream:
            if self.json:
                stream.writelines(_json_pieces(data()))
                stream.write("\n")
            elif self.csv and frame:
                write_csv(frame(), stream)
            else:
                _print_text(text(), stream)
        if self.plot and plot:
            _save_plot(plot, self.plot)

    @contextmanager
    def _stream(self) -> Iterator[TextIO]:
        if self.path is None or self.path == Path("-"):
            yield sys.stdout
        else:
            with replacing(self.path) as new, new.open("w", encoding="utf-8", newline="") as file:
                yield file


def output_options(*, csv: bool = False, plot: bool = False) -> Callable[[Command], Command]:
    """Add `--json`, `--output` and, if asked, `--csv` and `--plot`; pass them on as `output`."""
    file, image = OutputFile(allow_dash=True), OutputFile(*_PICTURES)
    options = [
        click.option("--json", "as_json", is_flag=True, help="Write JSON."),
        csv and click.option("--csv", "as_csv", is_flag=True, help="Write CSV."),
        click.option("-o", "--output", "path", type=file, help="Write to a file, not the screen."),
        plot and click.option("--plot", "picture", type=image, help="Draw to a PNG, PDF or SVG."),
    ]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapped(
            as_json: bool,
            path: Path | None,
            as_csv: bool = False,
            picture: Path | None = None,
            **others: Any,
        ) -> None:
            if as_json and as_csv:
                raise ValueError("choose one of --json and --csv")
            if path and not (as_json or as_csv):
                as_json, as_csv = path.suffix == ".json", csv and path.suffix == ".csv"
            command(output=Output(as_json, as_csv, path, picture), **others)

        return functools.reduce(lambda f, add: add(f) if add else f, options[::-1], wrapped)

    return decorate


def _print_text(parts: Iterable[str | Table], stream: TextIO) -> None:
    import rich.table
    from rich import box
    from rich.console import Console

    # No width limit: a wrapped or shortened number could be misread.
    console = Console(file=stream, width=10**6, markup=False, emoji=False, highlight=False)
    for part in parts:
        if isinstance(part, str):
            print(_printable(part), file=stream)
            continue
        headings = map(_printable, part.columns)
        table = rich.table.Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in part.rows:
            table.add_row(*("" if cell is None else _printable(str(cell)) for cell in row))
        with console.capture() as captured:
            console.print(table)
        print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n", file=stream)


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def _json_pieces(value: Any) -> Iterator[str]:
    """Yield JSON a part at a time, so that millions of rows are never all Python objects."""
    if isinstance(value, dict) and any(hasattr(item, "itertuples") for item in value.values()):
        for place, (key, item) in enumerate(value.items()):
            yield f"{', ' if place else '{'}{_json(key)}: "
            yield from _json_pieces(item)
        yield "}"
    elif hasattr(value, "itertuples") and len(value):
        for start in range(0, len(value), _JSON_ROWS):
            yield (", " if start else "[") + _json(value.iloc[start : start + _JSON_ROWS])[1:-1]
        yield "]"
    else:
        yield _json(value)


def _json(value: Any) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, allow_nan=False)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | set | frozenset):
        return [_plain(item) for item in value]
    if hasattr(value, "itertuples"):
        columns = [_plain(value[name].tolist()) for name in value]
        names = list(map(str, value))
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return _plain(value.to_dict()) if hasattr(value, "to_dict") else str(value)


def _save_plot(draw: Callable[[], Any], path: Path) -> None:
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib import pyplot

    draw()
    truetype = matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42})  # as journals ask
    with replacing(path) as new, truetype:
        pyplot.savefig(new, dpi=130, bbox_inches="tight")
    pyplot.close()
    notice(f"Wrote {path}")
