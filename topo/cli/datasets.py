import click

import topo
from topo import console

_LISTED = ("name", "n", "m", "directed", "status", "title")


@click.command()
@click.argument("name", required=False)
@click.option("--fetch", is_flag=True, help="Download NAME now, and check its size.")
@click.option("--from", "copy", metavar="FILE", help="Check this copy of NAME, and cache it.")
@console.output_options(csv=True)
def command(name: str | None, fetch: bool, copy: str | None, output: console.Output) -> None:
    """List the named networks, or show the source of one.

    Any command takes these names as a graph. A public network is downloaded on first use, into
    the folder TOPO_DATA or else the user's cache.
    """
    if fetch or copy:
        if name is None:
            raise ValueError("name the dataset to fetch")
        graph = topo.datasets.load(name, path=copy, keep=True)
        console.notice(f"Checked {name}: {console.describe(graph)}")
    rows = [topo.datasets.describe(each) for each in ([name] if name else topo.datasets.names())]
    if name:
        table = console.Table(["name", name], list(rows[0].items())[1:])
    else:
        table = console.Table.of([{key: row[key] for key in _LISTED} for row in rows])
    output.emit(
        text=lambda: [table],
        data=lambda: rows[0] if name else rows,
        frame=lambda: console.to_frame(rows),
    )
