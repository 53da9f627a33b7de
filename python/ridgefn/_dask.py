"""Calls of f that are under way on a Dask cluster.

Dask takes a task that it cannot unpickle for a dying worker, and fetches results together, so that
one that it cannot unpickle loses the rest. Both therefore travel as bytes. The functions that go
to the workers are local ones, which are pickled by value, so that workers need no ridgefn.
"""

import asyncio
import contextlib
import functools
import queue
import types
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from typing import Any, NamedTuple

import cloudpickle
from dask.utils import funcname
from distributed import KilledWorker, get_worker
from distributed.cfexecutor import ClientExecutor

from ._arguments import Array
from ._tasks import Caught, Finished, Function, Kinds, attempt
from ._threads import WAIT_SECONDS


class _Call(NamedTuple):
    indices: list[int]
    argument: Array


class DaskTasks:
    """Sends a round to the scheduler in one message, and fetches each result as it is ready."""

    def __init__(self, f: Function, catch: Kinds, executor: Any) -> None:
        self._client, self._options = executor, {}
        if isinstance(executor, ClientExecutor):
            # Its own futures never count as running, so cancelling a round would lose paid runs.
            self._client, self._options = executor._client, executor._kwargs
        if self._client.asynchronous:
            raise TypeError("executor is an asynchronous Dask Client, but it must be a plain one")
        # A copy cannot be imported by name, so it too is pickled by value.
        by_value = types.FunctionType(attempt.__code__, attempt.__globals__)
        self._pickled = cloudpickle.dumps(functools.partial(by_value, f, catch))
        self._catch, self._name = catch, funcname(f)
        # It tells the workers which tasks are no longer to start.
        self._token = uuid.uuid4().hex
        self._unsent: list[_Call] = []
        self._suspects: deque[_Call] = deque()
        self._under_way: dict[Future[Any], tuple[Any, _Call]] = {}
        self._done: queue.SimpleQueue[Future[Any]] = queue.SimpleQueue()

    def submit(self, indices: list[int], argument: Array) -> None:
        self._unsent.append(_Call(indices, argument))

    def wait(self) -> Finished:
        # Dask blames every task that was assigned to a dying worker, started or not.
        while self._unsent or self._under_way:
            self._send()
            call, finished = self._next()
            if not isinstance(finished.raised, KilledWorker):
                return finished
            self._suspects.append(call)
        # Only a point that kills workers when it runs alone is to blame.
        self._unsent.append(self._suspects.popleft())
        self._send()
        call, finished = self._next()
        if isinstance(finished.raised, KilledWorker) and isinstance(finished.raised, self._catch):
            return Finished(call.indices, Caught(f"KilledWorker: {finished.raised}"), None)
        return finished

    def stop(self, wait: bool) -> Iterator[Finished]:
        self._unsent.clear()
        self._suspects.clear()
        try:
            yield from [self._take(fetch)[1] for fetch in list(self._under_way) if fetch.done()]
            if wait and self._under_way:
                started = self._start_no_more()
                self._release(lambda task: task.key not in started and not task.done())
                while self._under_way:
                    yield self._next()[1]
        finally:
            self._release(lambda _: True)

    def _send(self) -> None:
        if not self._unsent:
            return
        calls, self._unsent = self._unsent, []
        pickled, token = self._pickled, self._token

        def run(argument: Array) -> bytes:
            if token in getattr(get_worker(), "ridgefn_stopped", ()):
                return b""
            return bytes(cloudpickle.dumps(cloudpickle.loads(pickled)(argument)))

        # Dask would merge calls at equal points, which a noisy f does not allow.
        options = self._options | {"key": self._name, "pure": False}
        tasks = self._client.map(run, [call.argument for call in calls], **options)
        for task, call in zip(tasks, calls, strict=True):
            # `as_completed` and Dask's executor both drop an error of the fetch, and then hang.
            fetch = asyncio.run_coroutine_threadsafe(
                _outcome_of(task), self._client.loop.asyncio_loop
            )
            self._under_way[fetch] = task, call
            fetch.add_done_callback(self._done.put)

    def _next(self) -> tuple[_Call, Finished]:
        while True:
            try:
                if (fetch := self._done.get(timeout=WAIT_SECONDS)) in self._under_way:
                    return self._take(fetch)
            except queue.Empty:
                if self._client.status == "closed":
                    raise CancelledError("the Dask client was closed") from None

    def _take(self, fetch: Future[Any]) -> tuple[_Call, Finished]:
        _, call = self._under_way.pop(fetch)
        try:
            pickled, raised = fetch.result()
            if pickled:
                return call, Finished(call.indices, cloudpickle.loads(pickled), None)
        except Exception as exception:  # noqa: BLE001 (`Finished` carries it)
            raised = exception
        return call, Finished(call.indices, None, raised or CancelledError())

    def _start_no_more(self) -> set[str]:
        """The keys of the tasks that have started. Each worker skips all others from then on."""
        token, self._token = self._token, uuid.uuid4().hex

        def close(dask_worker: Any) -> list[Any]:
            vars(dask_worker).setdefault("ridgefn_stopped", set()).add(token)
            return [task.key for task in dask_worker.state.all_running_tasks] + [*dask_worker.data]

        return set[str]().union(*self._client.run(close, on_error="ignore").values())

    def _release(self, is_unwanted: Callable[[Any], bool]) -> None:
        """Unlike cancelling, this waits for no answer from a scheduler that may be gone."""
        for fetch, (task, _) in list(self._under_way.items()):
            if is_unwanted(task):
                del self._under_way[fetch]
                # It fails if the client's event loop has closed.
                with contextlib.suppress(RuntimeError):
                    task.release()


async def _outcome_of(task: Any) -> tuple[bytes, BaseException | None]:
    try:
        return await task, None
    except Exception as exception:  # noqa: BLE001 (the caller raises it)
        # A `StopIteration` of f cannot leave a coroutine as itself.
        return b"", await task.exception() if task.status == "error" else exception
