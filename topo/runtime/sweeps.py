"""All cores for a long list of items whose costs are unknown and uneven."""

from collections.abc import Callable

from topo.runtime.progress import task
from topo.runtime.threads import chunks, cores, parallel_map

# Elementary steps after which a kernel hands back control, so that Ctrl-C is felt.
STINT = 20_000_000
_LEAST_PIECE = 128


def sweep(step: Callable[[int, int], int], count: int, description: str) -> None:
    """Cover `range(count)` by calls `step(start, stop)`, each of which returns how far it got."""
    wanted = 4 * cores()
    pieces = chunks(count, max(_LEAST_PIECE, -(-count // wanted)))
    with task(description, count) as advance:

        def run(piece: tuple[int, int]) -> tuple[int, int]:
            reached = step(*piece)
            advance(reached - piece[0])
            return reached, piece[1]

        while pieces:
            pieces = [(start, stop) for start, stop in parallel_map(run, pieces) if start < stop]
            if len(pieces) < wanted:
                pieces = [half for piece in pieces for half in _halves(*piece)]


def _halves(start: int, stop: int) -> list[tuple[int, int]]:
    middle = (start + stop) // 2
    return [(start, middle), (middle, stop)] if start < middle else [(start, stop)]
