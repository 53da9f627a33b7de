"""Calling f: directly, on many points at once, or on an executor.

`src/function.rs` drives these classes. A reply is a value of f, or the reason that a run failed.
"""

import contextlib
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from typing import Any

from ._arguments import Array, array, real, vector
from ._tasks import (
    NEVER_CAUGHT,
    Caught,
    DaskClient,
    ExecutorTasks,
    Finished,
    Function,
    Inline,
    Tasks,
)

Catch = type[Exception] | Iterable[type[Exception]]
Replies = list[tuple[int, float | str]]

# The points that exist at one time take about 32 MB.
_ENTRIES_AT_ONCE = 2**22
# Enough tasks to fill a cluster, and few enough to cancel quickly. `min_batch` asks for more.
_LEAST_TASKS, _MOST_TASKS = 64, 1000


class Direct:
    """f on the calling thread, one point at a time."""

    def __init__(self, f: Function, catch: Catch) -> None:
        if not callable(f):
            raise TypeError(f"f is {f!r}, but it must be a function of an array of inputs")
        self.f = f
        self.catch: tuple[Any, ...] = tuple(catch) if isinstance(catch, Iterable) else (catch,)
        for kind in self.catch:
            if not (isinstance(kind, type) and issubclass(kind, Exception)):
                raise TypeError(f"catch has {kind!r}, but it takes subclasses of Exception")

    def value_of(self, returned: object) -> float:
        if isinstance(returned, int | float):
            return real("what f returns", returned)
        values = array("what f returns", returned)
        if values.size != 1:
            raise ValueError(
                f"f returned {values.size} values (shape {values.shape}), but it must return one "
                "number; fit each output on its own"
            )
        return values.item()  # type: ignore[no-any-return]

    def failure_of(self, exception: BaseException) -> str:
        """The reason for a failed run. Any other exception is raised again."""
        if isinstance(exception, NEVER_CAUGHT) or not isinstance(exception, self.catch):
            raise exception
        return _as_utf8(f"{type(exception).__name__}: {exception}")


def _as_utf8(reason: str) -> str:
    return reason.encode(errors="replace").decode()


def _tasks_of(direct: Direct, executor: Executor | DaskClient | None) -> Tasks:
    # Whoever has a client has imported Dask, and nobody else need have it.
    dask = sys.modules.get("distributed")
    if dask is not None and isinstance(executor, dask.Client | dask.cfexecutor.ClientExecutor):
        from ._dask import DaskTasks

        return DaskTasks(direct.f, direct.catch, executor)
    if executor is None or isinstance(executor, Executor):
        return ExecutorTasks(direct.f, direct.catch, Inline() if executor is None else executor)
    raise TypeError(
        f"executor is {executor!r}, but it must be a concurrent.futures.Executor or a Dask Client"
    )


class Dispatcher:
    """Takes up to `window` blocks of up to `block_size` points, and replies as each finishes."""

    def __init__(
        self,
        direct: Direct,
        inputs: int,
        vectorized: bool,
        executor: Executor | DaskClient | None,
        min_batch: int,
        budget: int | None,
    ) -> None:
        self._direct, self._vectorized = direct, vectorized
        self._block: Array
        self.repeats: deque[tuple[int, Array]] = deque()
        self._tasks = _tasks_of(direct, executor)
        points = max(1, min_batch, _ENTRIES_AT_ONCE // inputs)
        if executor is None:
            # A block that raises is paid for twice, and a budget may have no room for that.
            self.block_size = 1 if direct.catch and budget is not None else points
            self.window = 1
        else:
            self.block_size = 1
            self.window = max(_LEAST_TASKS, min_batch, min(points, _MOST_TASKS))

    def submit(self, indices: list[int], points: Array) -> None:
        if self._direct.catch and len(indices) > 1:
            # f may overwrite its argument before it raises.
            self._block = points.copy()
        self._tasks.submit(indices, points if self._vectorized else points[0])

    def collect(self) -> Replies:
        """Waits for one block, or for the next of its `repeats`."""
        if self.repeats:
            index, point = self.repeats.popleft()
            self._tasks.submit([index], point[None])
        finished = self._tasks.wait()
        replies = self._replies(finished)
        if type(finished.returned) is not Caught or len(replies) == 1:
            return replies
        # One bad point must not fail the rest of its block, which a journal would then remember.
        self.repeats.extend(zip(finished.indices, self._block, strict=True))
        return []

    def stop(self, is_interrupted: bool) -> Iterator[Replies]:
        """Ends a round. If it ends early, this replies for the blocks that need not be lost."""
        self.repeats.clear()
        for finished in self._tasks.stop(wait=not is_interrupted):
            # Only the first exception of a run is raised.
            with contextlib.suppress(Exception):
                yield self._replies(finished)

    def _replies(self, finished: Finished) -> Replies:
        indices, returned, raised = finished
        if raised is not None:
            raise raised
        if type(returned) is Caught:
            return [(index, _as_utf8(str(returned))) for index in indices]
        if len(indices) == 1:
            return [(indices[0], self._direct.value_of(returned))]
        values = vector("what a vectorized f returns", returned)
        if len(values) != len(indices):
            raise ValueError(
                f"f returned {len(values)} values for {len(indices)} points; "
                "a vectorized f takes one point a row and returns one number for each"
            )
        return list(zip(indices, values.tolist(), strict=True))
