"""What version 0.1.0 wrote still means the same. The files in `stored/` come from that version."""

import json
from pathlib import Path

import pytest

import topo
from tests.topo.test_canonical import (
    cyclic_square,
    de_bruijn,
    latin_graph,
    out_tree,
    product,
    shuffled,
)
from topo import families

STORED = Path(__file__).with_name("stored")

# No piece of these went to nauty or BLISS, whose numbering may differ from machine to machine.
SAME_TEXT = {
    "out-tree": out_tree(30),
    "torus": families.torus(9, 9),
    "rooted cube": families.hypercube(7).rooted(0),
    "binary De Bruijn": de_bruijn(2, 7),
}
RENUMBERED = {
    "De Bruijn": de_bruijn(3, 5),
    "Latin square": latin_graph(cyclic_square(9)),
    "Shrikhande times cycle": product(families.shrikhande(), families.cycle(5)),
    "Petersen": families.petersen(),
    "directed ring": families.directed_cycle(9),
    "grid ball": topo.ball(families.grid(9, 9), 40, 3),
}


@pytest.mark.parametrize("name", SAME_TEXT | RENUMBERED)
def test_a_stored_form_equals_todays(name):
    text = json.loads((STORED / "forms.json").read_text())[name]
    today = topo.canonical_form(shuffled((SAME_TEXT | RENUMBERED)[name]))
    assert topo.CanonicalForm.parse(text) == today
    assert name in RENUMBERED or text == str(today)


def test_a_stored_census_equals_todays():
    stored = topo.Census.load(STORED / "grid.census")
    today = topo.census(families.grid(7, 9), 5, colors=lambda v: v % 9 == 0)
    assert (stored.to_dict(), stored.counts) == (today.to_dict(), today.counts)
