"""What the `topo` and `dynamics` commands share. Importing it loads little more than click."""

from topo.console.app import command_group
from topo.console.inputs import (
    describe,
    family_options,
    find_vertex,
    load_family,
    load_graph,
    load_graphs,
    parse_sizes,
)
from topo.console.laws import is_law, load_law
from topo.console.output import Command, Output, Table, notice, output_options, to_frame
from topo.console.paths import OutputFile, OutputGraph
from topo.console.reading import Reading, graph_options

__all__ = [
    "Command",
    "Output",
    "OutputFile",
    "OutputGraph",
    "Reading",
    "Table",
    "command_group",
    "describe",
    "family_options",
    "find_vertex",
    "graph_options",
    "is_law",
    "load_family",
    "load_graph",
    "load_graphs",
    "load_law",
    "notice",
    "output_options",
    "parse_sizes",
    "to_frame",
]
