"""The light-cone engine: exact errors on graphs of any size, one agent's cone at a time."""

from dynamics.engines.cone.cache import ConeCache
from dynamics.engines.cone.schedule import errors

__all__ = ["ConeCache", "errors"]
