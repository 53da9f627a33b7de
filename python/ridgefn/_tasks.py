"""Calls of f that are under way, on an executor or a Dask cluster."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from typing import Any, NamedTuple, Protocol, TypeVar

from ._arguments import Array

Function = Callable[[Array], Any]
_Result = TypeVar("_Result")

# On Windows, only a wait with a time limit lets Ctrl-C through.
_WAIT_SECONDS = 0.1


class DaskClient(Protocol):
    """A `distributed.Client`."""

    @property
    def loop(self) -> Any: ...
    def map(self, func: Any, *iterables: Any, pure: bool) -> Any: ...
    def cancel(self, futures: Any) -> Any: ...
    def call_stack(self) -> Any: ...


class Finished(NamedTuple):
    indices: list[int]
    returned: Any
    raised: BaseException | None


class Tasks(Protocol):
    def submit(self, indices: list[int], argument: Array) -> None: ...

    def wait(self) -> Finished:
        """The next task to finish."""

    def stop(self, wait: bool) -> Iterator[Finished]:
        """Cancels what it can, and gives what had finished; with `wait`, what was running too."""


def tasks_of(f: Function, executor: Executor | DaskClient | None) -> Tasks:
    if executor is None:
        return _ExecutorTasks(f, _Inline())
    if isinstance(executor, Executor):
        return _ExecutorTasks(f, executor)
    if hasattr(executor, "scheduler_info") and hasattr(executor, "map"):
        return _DaskTasks(f, executor)
    raise TypeError(
        f"executor is {executor!r}, but it must be a concurrent.futures.Executor or a Dask Client"
    )


class _ExecutorTasks:
    def __init__(self, f: Function, executor: Executor) -> None:
        self._f, self._executor = f, executor
        self._under_way: dict[Future[Any], list[int]] = {}
        self._done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()

    def submit(self, indices: list[int], argument: Array) -> None:
        future = self._executor.submit(self._f, argument)
        self._under_way[future] = indices
        future.add_done_callback(self._done.put)

    def wait(self) -> Finished:
        while True:
            with contextlib.suppress(queue.Empty):
                if (future := self._done.get(timeout=_WAIT_SECONDS)) in self._under_way:
                    break
        return self._take(future)

    def stop(self, wait: bool) -> Iterator[Finished]:
        self._under_way = {task: at for task, at in self._under_way.items() if not task.cancel()}
        yield from [self._take(future) for future in list(self._under_way) if future.done()]
        while wait and self._under_way:
            yield self.wait()

    def _take(self, future: Future[Any]) -> Finished:
        raised = future.exception()
        return Finished(
            self._under_way.pop(future), future.result() if raised is None else None, raised
        )


class _DaskTasks:
    """Sends a round to the scheduler in one message, where Dask's own executor sends one a task."""

    def __init__(self, f: Function, client: DaskClient) -> None:
        from distributed import as_completed

        self._f, self._client = f, client
        self._unsent: list[tuple[list[int], Array]] = []
        self._under_way: dict[Any, list[int]] = {}
        self._done = as_completed(loop=client.loop, with_results=True, raise_errors=False)

    def submit(self, indices: list[int], argument: Array) -> None:
        self._unsent.append((indices, argument))

    def wait(self) -> Finished:
        if self._unsent:
            indices, arguments = zip(*self._unsent, strict=True)
            self._unsent.clear()
            # Dask would merge calls at equal points, which a noisy f does not allow.
            futures = self._client.map(self._f, arguments, pure=False)
            self._under_way.update(zip(futures, indices, strict=True))
            self._done.update(futures)
        return self._take(*next(self._done))

    def stop(self, wait: bool) -> Iterator[Finished]:
        self._unsent.clear()
        try:
            while self._done.has_ready():
                yield self.wait()
            if wait and self._under_way:
                running = set[str]().union(*self._client.call_stack().values())
                idle = [
                    task for task in self._under_way if not (task.key in running or task.done())
                ]
                self._client.cancel(idle)
                while self._under_way:
                    yield self.wait()
        finally:
            if self._under_way:
                self._client.cancel(list(self._under_way))

    def _take(self, future: Any, result: Any) -> Finished:
        indices = self._under_way.pop(future)
        # The status may have changed since the result came, if its worker has died.
        if future.status == "error" and isinstance(result, tuple):
            _, exception, traceback = result
            return Finished(indices, None, exception.with_traceback(traceback))
        if isinstance(result, CancelledError):
            return Finished(indices, None, result)
        return Finished(indices, result, None)


class _Inline(Executor):
    """Runs each task at once, on the calling thread."""

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as exception:  # noqa: BLE001 (the future carries it)
            future.set_exception(exception)
        return future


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
