"""The clock that the benchmarks share."""

import math
import time
from collections.abc import Callable


def best_time(work: Callable[[], object], seconds: float) -> float:
    """The least processor time of `work`, over as many runs as start within `seconds`."""
    deadline, best = time.perf_counter() + seconds, math.inf
    while time.perf_counter() < deadline or best == math.inf:
        start = time.process_time()
        work()
        best = min(best, time.process_time() - start)
    return best
