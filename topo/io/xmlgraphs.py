"""GraphML and GEXF, streamed through expat, in any version and namespace."""

from collections.abc import Callable
from typing import Any
from xml.parsers import expat

from topo.io.declarations import Edge, Node, declared_listing
from topo.tables.listings import MUTUAL, Listing, note_ignored
from topo.tables.table import Fault

_TRUTH = {"true": True, "1": True, "false": False, "0": False}
_TYPES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(["int", "integer", "long", "short", "byte"], int),
    **dict.fromkeys(["float", "double"], float),
    "boolean": lambda text: _TRUTH[text.strip().lower()],
}
_MUTUAL = MUTUAL | {word: not directed for word, directed in _TRUTH.items()}
_CUT_SHORT = ("no element found", "unclosed token", "partial character", "unclosed CDATA section")


def read_xml(text: str | bytes) -> Listing:
    """Parse GraphML or GEXF, whichever the root element names."""
    parser = expat.ParserCreate()
    reader = _Reader(parser)
    if isinstance(text, str):
        reader.blank_lines = text.count("\n", 0, len(text) - len(text.lstrip()))
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        cause = expat.errors.messages[error.code]
        what = "ends early, so it is truncated" if cause in _CUT_SHORT else f"is malformed: {cause}"
        raise Fault(f"the XML {what}", error.lineno + reader.blank_lines) from None
    except LookupError as error:
        raise Fault(str(error), 1) from None
    return reader.listing()


class _Reader:
    """Both formats nest nodes and edges in a graph. They differ in how they spell attributes."""

    def __init__(self, parser: Any) -> None:
        self.parser, self.blank_lines = parser, 0
        self.vertices: list[Node] = []
        self.edges: list[Edge] = []
        self.path: list[str] = []
        self.root = ""
        self.keys: dict[str, tuple[str, str]] = {}  # id → name and type, for vertex attributes
        self.defaults: dict[str, Any] = {}
        self.key = ""
        self.of_nodes = True
        self.text: list[str] = []
        self.nodes: list[dict[str, Any]] = []  # those that are open
        self.graph_kinds: list[bool | None] = []
        self.graphs = 0
        self.mutual: list[bool | None] = []
        self.weighted = self.from_yed = False
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.EntityDeclHandler = lambda *_: self.refuse("XML entities are not supported")

    @property
    def line(self) -> int:
        return int(self.parser.CurrentLineNumber) + self.blank_lines

    def refuse(self, cause: str) -> None:
        raise Fault(cause, self.line)

    def start(self, name: str, values: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        parent = self.path[-1] if self.path else None
        self.path.append(tag)
        if parent is None:
            self.root = tag
            if tag not in ("graphml", "gexf"):
                self.refuse(f"this XML holds <{tag}>, and neither GraphML nor GEXF")
        elif tag == "edge" and self.graph_kinds:
            self.start_edge(values)
        elif tag == "node" and self.graph_kinds:
            self.nodes.append({"label": values["label"]} if "label" in values else {})
            self.vertices.append((values.get("id"), self.nodes[-1], self.line))
        elif tag == "graph":
            self.start_graph(values)
        elif tag == "hyperedge":
            self.refuse("hyperedges are not supported")
        else:
            self.start_attribute(tag, parent, values)

    def start_graph(self, values: dict[str, str]) -> None:
        self.graphs += not self.graph_kinds
        if self.graphs > 1:
            self.refuse("a second graph starts here; a file must hold one")
        kind = values.get("edgedefault", values.get("defaultedgetype"))
        outer = self.graph_kinds[-1] if self.graph_kinds else None
        self.graph_kinds.append(outer if kind in (None, "mixed") else self.is_mutual(kind))

    def start_edge(self, values: dict[str, str]) -> None:
        self.edges.append((values.get("source"), values.get("target"), self.line))
        kind = values.get("type" if self.root == "gexf" else "directed")
        self.mutual.append(self.graph_kinds[-1] if kind is None else self.is_mutual(kind))
        self.weighted |= "weight" in values

    def is_mutual(self, kind: Any) -> bool:
        if (word := kind.strip().lower()) not in _MUTUAL:
            self.refuse(f"the direction {kind!r} is neither directed nor undirected")
        return _MUTUAL[word]

    def start_attribute(self, tag: str, parent: str, values: dict[str, str]) -> None:
        if tag == "attributes":
            self.of_nodes = values.get("class", "node") == "node"
        elif tag in ("key", "attribute"):
            self.key = values.get("id", "")
            name = values.get("attr.name", values.get("title", self.key))
            if not (values.get("for", "all") in ("node", "all") and self.of_nodes):
                self.weighted |= name.lower() == "weight"
                self.key = ""
            elif "yfiles.type" not in values:
                self.keys[self.key] = name, values.get("attr.type", values.get("type", "string"))
        elif tag == "attvalue" and self.path[-3:-2] == ["node"] and self.nodes:
            self.store(self.nodes[-1], values.get("for", values.get("id")), values.get("value", ""))
        elif tag == "NodeLabel":  # yEd keeps a node's name among its graphics
            self.text, self.from_yed = [], True
            self.parser.CharacterDataHandler = self.text.append
        elif tag == "default" or (tag == "data" and parent == "node"):
            self.key, self.text = values.get("key", self.key), []
            self.parser.CharacterDataHandler = self.text.append

    def end(self, name: str) -> None:
        tag = self.path.pop()
        if tag == "edge":
            return
        if tag == "node" and self.nodes:
            self.nodes.pop()
        elif tag == "graph":
            self.graph_kinds.pop()
        elif tag == "NodeLabel" and self.nodes and (label := "".join(self.text).strip()):
            self.nodes[-1].setdefault("label", label)
        elif tag == "default" or (tag == "data" and self.path[-1] == "node" and self.nodes):
            self.parser.CharacterDataHandler = None
            target = self.defaults if tag == "default" else self.nodes[-1]
            self.store(target, self.key, "".join(self.text))

    def store(self, target: dict[str, Any], key: str | None, text: str) -> None:
        if key in self.keys:
            name, kind = self.keys[key]
            try:
                target[name] = _TYPES.get(kind, str)(text)
            except (KeyError, ValueError):  # R writes NA; no attribute should block the graph
                target[name] = None if text.strip() in ("", "NA") else text

    def listing(self) -> Listing:
        for _, values, _ in self.vertices:
            values.update({name: x for name, x in self.defaults.items() if name not in values})
        if self.weighted:
            note_ignored("the edges' weights")
        # igraph numbers its nodes n0, n1, … and keeps their names in an attribute.
        from_igraph = all(node[0] == f"n{k}" for k, node in enumerate(self.vertices))
        name_from = ["label"] if self.root == "gexf" or self.from_yed else ["name"] * from_igraph
        stated = [kind for kind in self.mutual if kind is not None]
        if stated and len(stated) < len(self.mutual) and self.root != "gexf":
            raise ValueError("only some edges state their direction, and there is no edgedefault")
        listing = declared_listing(self.vertices, self.edges, name_from)
        listing.mutual = [kind is not False for kind in self.mutual] if stated else None
        listing.default_mutual = True if self.root == "gexf" else None
        return listing
