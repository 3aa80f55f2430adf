"""The `dynamics` command. Each public module here is one subcommand."""

from topo.console import command_group

main = command_group(
    __name__,
    """Bayesian learning on networks: exact where possible, and always labelled.

    A GRAPH is a file, - for standard input, a dataset such as florentine, or a family such as
    path:12, grid:4x5, royal:20, line or regular-tree:3. An edge u w means that u observes w.""",
)
