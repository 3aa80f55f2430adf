"""Graph files. Each format's parser gives a `Listing`, and `read_graph` makes that a `Graph`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
