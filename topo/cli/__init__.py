"""The `topo` command. Each module here is one subcommand."""

from topo.console import command_group

main = command_group(
    __name__,
    """Balls, censuses, local limits and L-locality of graphs and digraphs.

    A GRAPH is a file, - for standard input, a dataset such as florentine, or a family such as
    path:12, grid:4x5, royal:20, line or lattice:2. An edge u w means that u observes w.""",
)
