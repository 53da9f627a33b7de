"""Calls of f that are under way on an executor."""

import concurrent.futures
import contextlib
import functools
import queue
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from typing import Any, NamedTuple, Protocol

from ._arguments import Array
from ._threads import WAIT_SECONDS

Function = Callable[[Array], Any]
Kinds = tuple[type[Exception], ...]

# What a task returns for a failed run, with the reason. A worker needs no ridgefn to make one.
Caught = RuntimeError
# An executor that f itself has lost says nothing about the point either.
NEVER_CAUGHT = (BrokenExecutor, CancelledError)


class DaskClient(Protocol):
    """A `distributed.Client`."""

    @property
    def loop(self) -> Any: ...
    def map(self, func: Any, *iterables: Any, pure: bool) -> Any: ...
    def run(self, function: Any) -> Any: ...


class Finished(NamedTuple):
    indices: list[int]
    returned: Any
    """What f returned, or `Caught`."""
    raised: BaseException | None
    """An error of the executor, or one of f that is not to be caught. It ends the run."""


class Tasks(Protocol):
    def submit(self, indices: list[int], argument: Array) -> None: ...

    def wait(self) -> Finished:
        """The next task to finish."""

    def stop(self, wait: bool) -> Iterator[Finished]:
        """Cancels what it can, and gives what had finished; with `wait`, what was running too."""


def attempt(f: Function, catch: Kinds, argument: Array) -> Any:
    """Catches on the worker: only there can an exception of f be told from the executor's own."""
    try:
        return f(argument)
    except NEVER_CAUGHT:
        raise
    except catch as exception:
        return Caught(f"{type(exception).__name__}: {exception}")


class ExecutorTasks:
    def __init__(self, f: Function, catch: Kinds, executor: Executor) -> None:
        self._task = functools.partial(attempt, f, catch) if catch else f
        self._executor, self._is_broken = executor, False
        self._under_way: dict[Future[Any], list[int]] = {}
        self._done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()

    def submit(self, indices: list[int], argument: Array) -> None:
        try:
            future = self._executor.submit(self._task, argument)
        except BrokenExecutor as error:
            self._note(error)
            raise
        self._under_way[future] = indices
        future.add_done_callback(self._done.put)

    def wait(self) -> Finished:
        while True:
            with contextlib.suppress(queue.Empty):
                if (future := self._done.get(timeout=WAIT_SECONDS)) in self._under_way:
                    break
        return self._take(future)

    def stop(self, wait: bool) -> Iterator[Finished]:
        # A broken process pool fails its own tasks. Before Python 3.12, one that is cancelled
        # meanwhile stops it from ending its workers, and the interpreter then never exits.
        if not self._is_broken:
            self._under_way = {
                task: indices for task, indices in self._under_way.items() if not task.cancel()
            }
        yield from [self._take(future) for future in list(self._under_way) if future.done()]
        while wait and self._under_way and not self._is_broken:
            yield self.wait()

    def _take(self, future: Future[Any]) -> Finished:
        raised = CancelledError() if future.cancelled() else future.exception()
        self._note(raised)
        return Finished(
            self._under_way.pop(future), future.result() if raised is None else None, raised
        )

    def _note(self, raised: BaseException | None) -> None:
        if isinstance(raised, BrokenExecutor):
            self._is_broken = isinstance(self._executor, concurrent.futures.ProcessPoolExecutor)


class Inline(Executor):
    """Runs each task at once, on the calling thread."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as exception:  # noqa: BLE001 (the future carries it)
            future.set_exception(exception)
        return future
