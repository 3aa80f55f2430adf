"""Questions about the functions that users pass in."""

import inspect
from collections.abc import Callable
from typing import Any


def takes(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> bool:
    """Tell, without calling it, whether a function can be called in this way."""
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True
