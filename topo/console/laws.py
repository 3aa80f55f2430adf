"""Laws of random rooted graphs as the command line names them."""

from __future__ import annotations

from pathlib import Path

import topo
from topo.console.inputs import LAWS, build, load_graph
from topo.console.output import notice
from topo.console.reading import Reading

_UNIFORM = "uniform-root"


def is_law(spec: str, *, infinite: bool = False) -> bool:
    """Tell whether an argument names a law, or if `infinite` allows it an infinite graph."""
    name = spec.partition(":")[0].replace("-", "_")
    endless = infinite and name in topo.infinite.__all__ and not spec.startswith("ladder:")
    return (name in (*LAWS, "uniform_root") or endless) and not Path(spec).is_file()


def load_law(spec: str, reading: Reading) -> topo.laws.Law:
    """Load a law such as `poisson-tree:3` or `uniform-root:karate`, or an infinite graph."""
    name, _, rest = spec.partition(":")
    name = name.replace("_", "-")
    if name == _UNIFORM and rest:
        law = topo.laws.uniform_root(load_graph(rest, reading))
    elif is_law(spec, infinite=True) and name != _UNIFORM:
        law = topo.laws.as_law(build(spec))
    else:
        raise ValueError(
            f"{spec!r} is no law: write poisson-tree:3, configuration-tree:1=1,3=2, canopy-tree:2, "
            f"polya-tree:2, {_UNIFORM}:GRAPH or an infinite graph such as regular-tree:3"
        )
    notice(f"Law: {law.name}")
    return law
