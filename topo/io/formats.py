"""Recognise a file's format from its contents, and then from its name."""

import re

FORMATS = (
    *("edgelist", "csv", "tsv", "adjlist", "matrix"),
    *("gml", "graphml", "gexf", "pajek", "dl", "mtx", "graph6", "sparse6", "digraph6"),
    *("excel", "stata", "parquet", "matlab"),
)

_OTHER_NAMES = {
    "txt": "edgelist",
    "edges": "edgelist",
    "net": "pajek",
    "paj": "pajek",
    "matrixmarket": "mtx",
    "mm": "mtx",
    "xlsx": "excel",
    "dta": "stata",
    "g6": "graph6",
    "s6": "sparse6",
    "d6": "digraph6",
}
_COMMENTS = rb"(?:\s|[#%][^\r\n]*+)*+"
_SIGNATURES = {
    "graphml": rb"\s*<(\?xml|!--|!DOCTYPE g|(\w+:)?(graphml|gexf)\b)",
    "mtx": rb"\s*%+\s*MatrixMarket",
    "adjlist": rb"#.*\n# GMT \w{3} \w{3} ",  # networkx's banner
    "pajek": _COMMENTS + rb"\*(vertices|network|partition|vector)\b",
    "dl": rb"\s*dl[\s,]+(n[rcm]?[\s=]+\d|format\b)",
    "gml": _COMMENTS + rb'(\w++\s++("[^"]*+"|[\d.]++)\s++){0,9}graph\s*\[',
    "graph6": rb"\s*(>>(graph6|digraph6|sparse6)<<|([&:]?[?-~]++\s*?([\r\n]\s*|\Z))++\Z)",
}
_NOT_GRAPHS = {
    "looks like HTML, not a graph; was a web page saved in place of the data?": (
        rb"\s*(<\?xml[^>]*>\s*)?<(!DOCTYPE html|html|head|body)\b"
    ),
    "is a Git LFS pointer, not a graph; run `git lfs pull`": rb"version https://git-lfs",
    "looks like JSON; load it with networkx and pass the graph": rb'\s*(\{\s*"|\[\s*[\[{][^A-~])',
    "looks like Graphviz DOT; save it as GraphML": (
        rb"\s*(/\*.*\s*)?(strict\s+)?(di)?graph\b[^\n\[,]*\{\s"
    ),
    "looks like GDF; save it as GraphML": rb"\s*nodedef>",
}
_BINARY = {
    "excel": rb"PK\x03\x04",
    "stata": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01",
    "parquet": rb"PAR1\x15",
    "matlab": rb"MATLAB \d\.\d MAT-file",
}


def format_named(name: str) -> str | None:
    """Return the format that has this name or file suffix."""
    name = name.lower().lstrip(".")
    return name if name in FORMATS else _OTHER_NAMES.get(name)


def checked_format(name: object) -> str:
    if isinstance(name, str) and (format := format_named(name)):
        return format
    raise ValueError(f"unknown format {name!r}; the formats are {', '.join(FORMATS)}")


def binary_format(data: bytes) -> str | None:
    """Name the format of a file that is not text."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("this is Excel's old format, or has a password; save it as .xlsx or CSV")
    return next((format for format, start in _BINARY.items() if re.match(start, data)), None)


def recognise(start: bytes, suffix: str) -> str | None:
    """Name the format of a file that starts so. `None` is a table whose kind is still open."""
    for complaint, pattern in _NOT_GRAPHS.items():
        if re.match(pattern, start, re.I):
            raise ValueError(f"this {complaint}")
    by_name = format_named(suffix)
    for format, pattern in _SIGNATURES.items():
        if re.match(pattern, start, re.I) and (format != "graph6" or _is_graph6(start, by_name)):
            return format
    # .txt and .net files hold all kinds of table.
    return None if by_name in ("edgelist", "csv", "tsv", "pajek") else by_name


def _is_graph6(start: bytes, by_name: str | None) -> bool:
    """A column of words, or rows such as a|b, also stay within graph6's alphabet."""
    first = start.split()[0]
    size = first[0] - 63
    fits = first[0] in b">&:~" or len(first) == 1 + (size * (size - 1) // 2 + 5) // 6
    return fits and by_name not in ("csv", "tsv")
