"""The import direction and the public names."""

import ast
import importlib
import inspect
import re
from pathlib import Path

import pytest

import dynamics
import topo

ROOT = Path(__file__).parents[1]

FIXED = {
    topo: "read_graph as_graph Graph RootedGraph LazyGraph TooLarge components largest_component "
    "datasets families infinite ball canonical_form CanonicalForm isomorphism distance census "
    "local_limit return_lengths locality is_locally_strongly_connected",
    dynamics: "Binary Finite Gaussian Linear Continuous Probability solve sequence play pessimal",
}


def imports(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Attribute) and re.fullmatch(r"topo[.\w]+", ast.unparse(node)):
                yield path, ast.unparse(node)


def test_topo_knows_nothing_of_learning():
    assert [found for found in imports("topo") if found[1].startswith("dynamics")] == []


def test_dynamics_uses_only_public_names_of_topo():
    def is_public(name):
        _, first, *rest = name.split(".")
        if first in topo.__all__ or first in ("runtime", "errors"):
            return True
        return not rest or rest[0] in importlib.import_module(f"topo.{first}").__all__

    used = [(path, name) for path, name in imports("dynamics") if name.startswith("topo.")]
    assert used
    assert [(path, name) for path, name in used if not is_public(name)] == []


@pytest.mark.parametrize("package", ["topo", "dynamics"])
def test_only_commands_import_the_terminal_libraries(package):
    displays = ("click", "rich", "topo.console")
    paths = {path for path, name in imports(package) if name.startswith(displays)}
    paths.discard(ROOT / "topo" / "runtime" / "bars.py")
    assert {path.parent.name for path in paths} <= {"cli", "console"}


def test_engines_do_not_look_upwards():
    above = ("solver", "solution", "scope", "search", "reports", "sequences")
    upward = tuple(f"dynamics.{name}." for name in above)
    assert [found for found in imports("dynamics/engines") if found[1].startswith(upward)] == []


@pytest.mark.parametrize("package", FIXED)
def test_public_names_load_and_are_documented(package):
    assert set(FIXED[package].split()) <= set(package.__all__)
    reference = (ROOT / "docs" / "reference" / f"{package.__name__}.md").read_text(encoding="utf-8")
    for name in package.__all__:
        assert inspect.getdoc(getattr(package, name)), name
        assert f"::: {package.__name__}.{name}\n" in reference
