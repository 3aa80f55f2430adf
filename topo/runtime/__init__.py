"""What both packages compute with: compiled kernels, threads, progress and safe output."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
