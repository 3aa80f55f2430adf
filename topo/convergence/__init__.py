"""Local limits: of rooted graphs (Definition 3.8), and of graphs with a uniform root."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
