from .classes import generate as generate
from .driver import pessimal as pessimal
from .results import SearchResult as SearchResult
