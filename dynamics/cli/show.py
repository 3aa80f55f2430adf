from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import dynamics
from dynamics.cli._options import latex_option
from topo import console

_NEEDS = {"--csv": "to_frame", "--json": "to_frame", "--plot": "plot", "--latex": "to_latex"}


@click.command()
@click.argument("file")
@latex_option
@console.output_options(csv=True, plot=True)
def command(file: str, latex: Path | None, output: console.Output) -> None:
    """Show, tabulate or draw a result that was saved with --save, without computing it again.

    \b
    dynamics learn florentine --signal binary:2/3 --save florentine.json
    dynamics show florentine.json --latex table.tex --plot figure.pdf
    """
    if any(x and x.exists() and x.samefile(file) for x in (latex, output.path, output.plot)):
        raise ValueError(f"the output would replace its own input, {file}")
    result = dynamics.load(file)
    asked = {"--csv": output.csv, "--json": output.json, "--plot": output.plot, "--latex": latex}
    for option, method in _NEEDS.items():
        if asked[option] and not hasattr(result, method):
            raise ValueError(f"{option} does not apply to a saved {type(result).__name__}")
    output.emit(
        text=lambda: _text(result),
        data=lambda: result.to_frame(),
        frame=lambda: result.to_frame(),
        plot=lambda: result.plot(),
    )
    if latex:
        result.to_latex(latex)


def _text(result: Any) -> Iterator[str | console.Table]:
    yield from repr(result).removeprefix("<").removesuffix(">").splitlines()
    if hasattr(result, "table"):
        yield ""
        yield console.Table.of(result.table())
    for note in getattr(result, "notes", ()):
        yield f"Note: {note}"
