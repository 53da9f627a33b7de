"""The progress bar, and the user's own observer."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Progress(NamedTuple):
    """The state of a run after a query. An observer ends the run by raising `StopIteration`."""

    queries: int
    budget: int | None
    failures: int
    rank: int
    """The directions found so far."""
    phase: str
    """One of "calibration", "sampling", "profile" and "check"."""


Observer = Callable[[Progress], object]


@contextlib.contextmanager
def watching(
    progress: bool | Observer | None, budget: int | None
) -> Iterator[Callable[..., object] | None]:
    """What the native module is to call with the fields of `Progress`, if anything."""
    if callable(progress):
        yield lambda *fields: progress(Progress(*fields))
    elif progress or (progress is None and _has_audience()):
        from tqdm.auto import tqdm

        with tqdm(total=budget, unit=" calls", miniters=1) as bar:

            def show(queries: int, _: int | None, failures: int, rank: int, phase: str) -> None:
                bar.set_postfix_str(f"{phase}, rank {rank}, {failures} failed", refresh=False)
                bar.update(queries - bar.n)

            yield show
    else:
        yield None


def _has_audience() -> bool:
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())
