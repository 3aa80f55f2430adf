"""The import direction and the public names."""

import ast
import importlib
import inspect
import re
from functools import cache
from pathlib import Path

import networkx as nx
import pytest

import dynamics
import topo

ROOT = Path(__file__).parents[1]
PACKAGE_NAME = r"(topo|dynamics)\.[.\w]+"

FIXED = {
    topo: "read_graph as_graph Graph RootedGraph LazyGraph TooLarge components largest_component "
    "datasets families infinite ball canonical_form CanonicalForm isomorphism distance census "
    "local_limit return_lengths locality is_locally_strongly_connected",
    dynamics: "Binary Finite Gaussian Linear Continuous Probability solve sequence play pessimal",
}


def names_used(node):
    """Yield the dotted names that this code imports, at any depth, or reads from a package."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Attribute) and re.fullmatch(PACKAGE_NAME, ast.unparse(node)):
        yield ast.unparse(node)
    for child in ast.iter_child_nodes(node):
        yield from names_used(child)


def imports(package):
    for path in (ROOT / package).rglob("*.py"):
        for name in names_used(ast.parse(path.read_text(encoding="utf-8"))):
            yield path, name


@cache
def home(name):
    """Return the file that defines a dotted name, following the stubs of lazy packages."""
    path = ROOT
    for word in name.split("."):
        if (path / f"{word}.py").exists():
            return path / f"{word}.py"
        if not (path / word / "__init__.py").exists():
            stub = path / "__init__.pyi"
            pattern = rf"from \.([.\w]+) import {word} as"
            if stub.exists() and (found := re.search(pattern, stub.read_text(encoding="utf-8"))):
                return home(".".join([*path.relative_to(ROOT).parts, found[1], word]))
            break
        path /= word
    return path / "__init__.py"


def circles(package, depth=None):
    """Find import circles among a package's files, or among its entries this many folders deep."""
    graph = nx.DiGraph()
    for path, name in imports(package):
        if name.startswith(f"{package}."):
            ends = ["/".join(end.relative_to(ROOT).parts[:depth]) for end in (path, home(name))]
            graph.add_edge(*ends)
    return [sorted(part) for part in nx.strongly_connected_components(graph) if len(part) > 1]


@pytest.mark.parametrize("package", ["topo", "dynamics"])
@pytest.mark.parametrize("depth", [None, 2], ids=["files", "folders"])
def test_there_is_no_import_circle(package, depth):
    """Imports inside functions and those for annotations count too."""
    assert circles(package, depth) == []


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


def test_each_layer_of_dynamics_imports_only_from_those_below():
    layers = "numerics jobs model query results engines solver studies proof search atlas.py"
    rank = {name: k for k, name in enumerate([*layers.split(), "reports", "cli"])}

    def layer(path):
        return rank.get(path.relative_to(ROOT).parts[1], -1)

    used = [(path, name) for path, name in imports("dynamics") if name.startswith("dynamics.")]
    assert [(path, name) for path, name in used if layer(home(name)) > layer(path)] == []


@pytest.mark.parametrize("package", FIXED)
def test_public_names_load_and_are_documented(package):
    assert set(FIXED[package].split()) <= set(package.__all__)
    reference = (ROOT / "docs" / "reference" / f"{package.__name__}.md").read_text(encoding="utf-8")
    for name in package.__all__:
        assert inspect.getdoc(getattr(package, name)), name
        assert f"::: {package.__name__}.{name}\n" in reference
