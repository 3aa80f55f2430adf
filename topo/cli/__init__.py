"""The `topo` command. Each module here is one subcommand."""

from topo.console import command_group

main = command_group(
    __name__,
    """Balls, censuses, local limits and L-locality of graphs and digraphs.

    A GRAPH is a file, - for standard input, a dataset such as florentine, or a family such as
    path:12, grid:4x5, royal:20, line or lattice:2. An edge u w means that u observes w.
    A LAW is a random rooted graph, such as poisson-tree:3, configuration-tree:1=1,3=2,
    canopy-tree:2, polya-tree:2 or uniform-root:karate.""",
)
