"""Canonical forms, isomorphisms and orbits of coloured, rooted graphs and digraphs.

`refinement` and `splitting` cut a graph into the pieces in which its symmetry lies. `small` solves
the small ones by our own `search`. For the others, `labelling` chooses among that search,
`surroundings`, `contraction` and `bliss`. `forms` is the public face.
"""

from topo.canonical.answers import Labelling
from topo.canonical.forms import CanonicalForm, canonical_form, canonical_order, isomorphism, orbits
from topo.canonical.labelling import canonize, find_orbits

__all__ = [
    "CanonicalForm",
    "Labelling",
    "canonical_form",
    "canonical_order",
    "canonize",
    "find_orbits",
    "isomorphism",
    "orbits",
]
