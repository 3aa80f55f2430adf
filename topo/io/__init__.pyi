from .graph6 import from_graph6 as from_graph6
from .graph6 import read_graphs as read_graphs
from .graph6 import to_graph6 as to_graph6
