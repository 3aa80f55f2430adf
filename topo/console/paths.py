"""The type of every option that names a file to write. A bad name is refused before any work."""

import os
from pathlib import Path

import click

from topo.runtime import check_writable


class OutputFile(click.Path):
    """A file that can be written, given as a `Path`. No two options may name the same one.

    Args:
        suffixes: The endings that the name may have, in either case. By default, any.
        allow_dash: Take - for standard output.
    """

    def __init__(self, *suffixes: str, allow_dash: bool = False) -> None:
        super().__init__(dir_okay=False, allow_dash=allow_dash)
        self.suffixes = suffixes

    def convert(
        self,
        value: str | os.PathLike[str],
        param: click.Parameter | None,
        ctx: click.Context | None,
    ) -> Path:
        name = os.fspath(value)
        if name == "-" and self.allow_dash:
            return Path(name)
        check_writable(name)
        self.check_suffix(name)
        if ctx and param and not Path(name).is_char_device():
            owners = ctx.meta.setdefault(__name__, {})
            if (first := owners.setdefault(os.path.realpath(name), param)) is not param:
                raise ValueError(f"{first.opts[-1]} and {param.opts[-1]} both name {name}")
        return Path(name)

    def check_suffix(self, name: str) -> None:
        # A name such as .png is that of a hidden file with no suffix.
        if self.suffixes and not Path(name).name[1:].lower().endswith(self.suffixes):
            raise ValueError(
                f"cannot write {name}: the name must end in {' or '.join(self.suffixes)}"
            )


class OutputGraph(OutputFile):
    """A file whose suffix names a format of `write_graph`."""

    def check_suffix(self, name: str) -> None:
        from topo.io.writing import format_to_write

        format_to_write(name)
