"""Native work on a thread of its own, so that Ctrl-C and the interpreter's exit get through."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from . import _native

_Result = TypeVar("_Result")

# On Windows, only a wait with a time limit lets Ctrl-C through.
WAIT_SECONDS = 0.1


def interruptibly(work: Callable[[], _Result]) -> _Result:
    """Runs native `work` that never calls back, on another thread so that Ctrl-C gets through.

    After Ctrl-C the work runs on to its end unseen, and does not hold up an exit.
    """
    thread, ended = _start(work)
    while thread.is_alive():
        thread.join(WAIT_SECONDS)
    return ended.result()


def calling_back(work: Callable[..., _Result], *arguments: Any) -> _Result:
    """Runs native `work` whose callbacks, such as f, are to run on this thread.

    Any thread but the main one may be ended by the interpreter's exit, and must then have no Rust
    below its Python frames. `src/relay.rs` is the other half.
    """
    if threading.current_thread() is threading.main_thread():
        return work(*arguments)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def relayed() -> _Result:
        _native.relay_to(requests.put)
        return work(*arguments)

    _, ended = _start(relayed)
    ended.add_done_callback(requests.put)
    while isinstance(request := requests.get(), tuple):
        _settle(*request)
    return ended.result()


def _start(work: Callable[[], _Result]) -> tuple[threading.Thread, Future[_Result]]:
    ended: Future[_Result] = Future()
    thread = threading.Thread(target=_settle, args=(work, (), ended), name="ridgefn", daemon=True)
    thread.start()
    return thread, ended


def _settle(function: Callable[..., Any], arguments: tuple[Any, ...], outcome: Any) -> None:
    try:
        outcome.set_result(function(*arguments))
    except BaseException as exception:  # noqa: BLE001 (the outcome carries it)
        outcome.set_exception(exception)
