"""Calling f: directly, on many points at once, or on an executor.

`src/function.rs` drives these classes. A reply is a value of f, or the reason that a run failed.
"""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from typing import Any, Protocol, TypeVar

from ._arguments import Array, array, vector

Function = Callable[[Array], Any]
Catch = type[Exception] | Iterable[type[Exception]]
Replies = list[tuple[int, float | str]]
_Result = TypeVar("_Result")

# The points that exist at one time take about 32 MB.
_ENTRIES_AT_ONCE = 2**22
# Enough tasks to fill a cluster, and few enough to cancel quickly. `min_batch` asks for more.
_LEAST_TASKS, _MOST_TASKS = 64, 1000
# On Windows, only a wait with a time limit lets Ctrl-C through.
_WAIT_SECONDS = 0.1


class DaskClient(Protocol):
    """A `distributed.Client`."""

    def get_executor(self, **options: Any) -> Any: ...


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
            return float(returned)
        values = array("what f returns", returned)
        if values.size != 1:
            raise ValueError(
                f"f returned {values.size} values (shape {values.shape}), but it must return one "
                "number; fit each output on its own"
            )
        return values.item()  # type: ignore[no-any-return]

    def failure_of(self, exception: BaseException) -> str:
        """The reason for a failed run. Any other exception is raised again."""
        # A lost executor says nothing about the point, and a journal would remember it for ever.
        is_lost = isinstance(exception, BrokenExecutor | CancelledError)
        if is_lost or not isinstance(exception, self.catch):
            raise exception
        return f"{type(exception).__name__}: {exception}".encode(errors="replace").decode()


class Dispatcher:
    """Takes up to `window` blocks of up to `block_size` points, and replies as each finishes."""

    def __init__(
        self,
        direct: Direct,
        inputs: int,
        vectorized: bool,
        executor: Executor | DaskClient | None,
        min_batch: int,
    ) -> None:
        self._direct, self._vectorized = direct, vectorized
        self._executor = _executor_of(executor)
        self._under_way: dict[Future[Any], list[int]] = {}
        self._finished: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()
        points = max(1, min_batch, _ENTRIES_AT_ONCE // inputs)
        if executor is None:
            self.block_size, self.window = points, 1
        else:
            self.block_size = 1
            self.window = max(_LEAST_TASKS, min_batch, min(points, _MOST_TASKS))

    def submit(self, indices: list[int], points: Array) -> None:
        future = self._executor.submit(self._direct.f, points if self._vectorized else points[0])
        self._under_way[future] = indices
        future.add_done_callback(self._finished.put)

    def collect(self) -> Replies:
        """Waits for one block."""
        while True:
            with contextlib.suppress(queue.Empty):
                future = self._finished.get(timeout=_WAIT_SECONDS)
                break
        replies = self._replies(future)
        del self._under_way[future]
        return replies

    def stop(self) -> Replies:
        """Cancels what has not started, and replies for what has finished. It does not wait."""
        replies = []
        for future in [future for future in self._under_way if not future.cancel()]:
            # The exception that stopped the run is already on its way.
            with contextlib.suppress(Exception):
                if future.done() and isinstance(future.exception(), Exception | None):
                    replies += self._replies(future)
        self._under_way.clear()
        return replies

    def _replies(self, future: Future[Any]) -> Replies:
        indices = self._under_way[future]
        if (exception := future.exception()) is not None:
            reason = self._direct.failure_of(exception)
            return [(index, reason) for index in indices]
        if len(indices) == 1:
            return [(indices[0], self._direct.value_of(future.result()))]
        values = vector("what a vectorized f returns", future.result())
        if len(values) != len(indices):
            raise ValueError(
                f"f returned {len(values)} values for {len(indices)} points; "
                "a vectorized f takes one point a row and returns one number for each"
            )
        return list(zip(indices, values.tolist(), strict=True))


class _Inline(Executor):
    """Runs each task at once, on the calling thread."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as exception:  # noqa: BLE001 (the future carries it)
            future.set_exception(exception)
        return future


def _executor_of(executor: Executor | DaskClient | None) -> Executor:
    if executor is None:
        return _Inline()
    if isinstance(executor, Executor):
        return executor
    if hasattr(executor, "get_executor"):
        # Dask would merge calls at equal points, which a noisy f does not allow.
        adapted: Executor = executor.get_executor(pure=False)
        return adapted
    raise TypeError(
        f"executor is {executor!r}, but it must be a concurrent.futures.Executor or a Dask Client"
    )


def interruptibly(work: Callable[[], _Result]) -> _Result:
    """Runs native `work` that never calls back, on another thread so that Ctrl-C gets through.

    After Ctrl-C the work runs on to its end unseen, and does not hold up an exit.
    """
    ended: Future[_Result] = Future()

    def run() -> None:
        try:
            ended.set_result(work())
        except BaseException as exception:  # noqa: BLE001 (the future carries it)
            ended.set_exception(exception)

    thread = threading.Thread(target=run, name="ridgefn", daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(_WAIT_SECONDS)
    return ended.result()
