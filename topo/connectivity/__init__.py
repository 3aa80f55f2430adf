"""Strong components, and L-locality (Definition 3.48)."""

from topo.connectivity.returns import (
    BreakingEdges,
    ReturnLengths,
    breaking_edges,
    is_locally_strongly_connected,
    local_core,
    locality,
    return_lengths,
)
from topo.connectivity.strong import (
    component_numbers,
    components,
    is_strongly_connected,
    largest_component,
)

__all__ = [
    "BreakingEdges",
    "ReturnLengths",
    "breaking_edges",
    "component_numbers",
    "components",
    "is_locally_strongly_connected",
    "is_strongly_connected",
    "largest_component",
    "local_core",
    "locality",
    "return_lengths",
]
