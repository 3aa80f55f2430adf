from .graph6 import from_graph6 as from_graph6
from .graph6 import read_graphs as read_graphs
from .graph6 import to_graph6 as to_graph6
from .reading import read_graph as read_graph
from .reading import read_labels as read_labels
from .writing import write_graph as write_graph
