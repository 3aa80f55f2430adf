"""GraphML and GEXF, in any version and namespace. Both nest nodes and edges in a graph."""

from collections.abc import Callable
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from topo.io.declarations import declared_listing
from topo.tables.listings import Listing, note_ignored
from topo.tables.table import Fault

_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_TYPES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(["int", "integer", "long", "short", "byte"], int),
    **dict.fromkeys(["float", "double"], float),
    "boolean": lambda text: _TRUTH[text.strip().lower()],
}
_DIRECTED = {"undirected": False, "mutual": False, "directed": True, **_TRUTH}
_CUT_SHORT = ("no element found", "unclosed token", "partial character", "unclosed CDATA section")


def read_xml(text: str | bytes) -> Listing:
    """Parse GraphML or GEXF, whichever the root element names."""
    root = _tree(text)
    if root.tag not in ("graphml", "gexf"):
        raise Fault(f"this XML holds <{root.tag}>, and neither GraphML nor GEXF", _line(root))
    for hyperedge in root.iter("hyperedge"):
        raise Fault("hyperedges are not supported", _line(hyperedge))
    graph, *others = root.findall("graph") or [root]
    if others:
        raise Fault("a second graph starts here; a file must hold one", _line(others[0]))
    keys = [(key, key.get("for", "all")) for key in root.iter("key")]
    keys += [(key, x.get("class", "node")) for x in root.iter("attributes") for key in x]
    kept = {x.get("id"): x for x, of in keys if of in ("node", "all") and not x.get("yfiles.type")}
    nodes = [(x.get("id"), _attributes(x, kept), _line(x)) for x in graph.iter("node")]
    edges = [(x.get("source"), x.get("target"), _line(x)) for x in graph.iter("edge")]
    names = {_name(key).lower() for key, of in keys if of not in ("node", "all")}
    if "weight" in names or any(edge.get("weight") for edge in graph.iter("edge")):
        note_ignored("the edges' weights")
    gexf, from_yed = root.tag == "gexf", any(True for _ in graph.iter("NodeLabel"))
    # igraph numbers its nodes n0, n1, … and keeps their names in an attribute.
    from_igraph = all(node[0] == f"n{k}" for k, node in enumerate(nodes))
    name_from = ["label"] if gexf or from_yed else ["name"] * from_igraph
    listing = declared_listing(nodes, edges, name_from)
    listing.mutual, listing.default_mutual = _mutual(graph, gexf), gexf or None
    return listing


def _tree(text: str | bytes) -> Element:
    """Parse XML without its prefixes. Each element keeps its line as the attribute "#"."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    blank_lines = sum(c in ("\n", 10) for c in text[: len(text) - len(text.lstrip())])

    def start(name: str, values: dict[str, Any]) -> None:
        values["#"] = parser.CurrentLineNumber + blank_lines
        builder.start(name.rpartition(":")[2], values)

    def refuse_entity(*_: Any) -> NoReturn:
        raise Fault("XML entities are not supported", parser.CurrentLineNumber + blank_lines)

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse_entity
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        cause = expat.errors.messages[error.code]
        what = "ends early, so it is truncated" if cause in _CUT_SHORT else f"is malformed: {cause}"
        raise Fault(f"the XML {what}", error.lineno + blank_lines) from None
    except LookupError as error:
        raise Fault(str(error), 1) from None
    return builder.close()


def _line(element: Element) -> int:
    return int(element.get("#", 1))


def _name(key: Element) -> str:
    return key.get("attr.name", key.get("title", key.get("id", "")))


def _attributes(node: Element, keys: dict[str | None, Element]) -> dict[str, Any]:
    """Return a node's label, its GraphML data or GEXF values, and the defaults for the rest."""
    drawn = (x.text or "" for data in node.findall("data") for x in data.iter("NodeLabel"))  # yEd's
    label = node.get("label", next(filter(None, map(str.strip, drawn)), None))
    values: dict[str, Any] = {} if label is None else {"label": label}
    texts = {x.get("key"): "".join(x.itertext()) for x in node.findall("data")}
    for group in node.findall("attvalues"):
        texts |= {x.get("for", x.get("id")): x.get("value", "") for x in group}
    values |= {_name(keys[k]): _typed(keys[k], text) for k, text in texts.items() if k in keys}
    for key in keys.values():
        if (default := key.findtext("default")) is not None:
            values.setdefault(_name(key), _typed(key, default))
    return values


def _typed(key: Element, text: str) -> Any:
    try:
        return _TYPES.get(key.get("attr.type", key.get("type", "")), str)(text)
    except (KeyError, ValueError):  # R writes NA; no attribute should block the graph
        return None if text.strip() in ("", "NA") else text


def _mutual(graph: Element, gexf: bool) -> list[bool] | None:
    """An edge may state its direction, or else take that of the innermost graph around it."""
    directed: dict[Element, bool] = {}
    for element in (*graph.iter("graph"), *graph.iter("edge")):
        own = element.get("type" if gexf else "directed") if element.tag == "edge" else None
        kind = element.get("edgedefault", element.get("defaultedgetype", own))
        if kind is not None and (own or kind != "mixed"):
            if (answer := _DIRECTED.get(kind.strip().lower())) is None:
                cause = f"the direction {kind!r} is neither directed nor undirected"
                raise Fault(cause, _line(element))
            directed |= dict.fromkeys(element.iter("edge"), answer)
    mutual = [not directed.get(edge) for edge in graph.iter("edge")]
    if 0 < len(directed) < len(mutual) and not gexf:
        raise ValueError("only some edges state their direction, and there is no edgedefault")
    return mutual if directed else None
