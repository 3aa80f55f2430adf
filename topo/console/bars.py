"""The commands' progress bars."""

from topo.console.output import notice
from topo.runtime.bars import ProgressBars

_DELAY = 0.5  # seconds


class CommandBars(ProgressBars):
    """Bars that appear sooner than in Python, and a notice when kernels are compiled."""

    def __init__(self) -> None:
        super().__init__(_DELAY)
        self._said_compiling = False

    def compiling(self) -> None:
        if not self._said_compiling:
            self._said_compiling = True
            notice("Compiling kernels; later runs will find them cached.")
