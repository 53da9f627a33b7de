"""The short form of benches/census.py."""

import runpy
from pathlib import Path

CENSUS = runpy.run_path(str(Path(__file__).parents[1] / "benches" / "census.py"))


def test_no_design_gives_a_confident_wrong_answer():
    results = [CENSUS["judge"](seed) for seed in range(5000, 5100)]
    assert not any(result.is_wrongly_good for result in results)
    assert sum(result.is_covered for result in results) >= 90
    assert sum(result.is_good for result in results) >= 15


def test_a_grid_whose_rows_coincide_on_the_span_is_fitted():
    assert CENSUS["judge"](2165).is_covered
