"""The search for the graphs that learn worst, and the generator of graphs beneath it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
