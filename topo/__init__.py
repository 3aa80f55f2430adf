"""Rooted graphs and their local limits. An edge u → w means that u observes w."""

import lazy_loader

# The public names stand in __init__.pyi. Each loads on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
