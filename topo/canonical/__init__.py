"""Canonical forms, isomorphisms and orbits of coloured, rooted graphs and digraphs.

`refinement` and `splitting` cut a graph into the small pieces in which its symmetry lies.
`labelling` chooses a method for each, from our own `search` to the `solvers` nauty and BLISS.
`small` has the shortcuts for small graphs, and `forms` is the public face.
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
