"""Ask and tell."""

import numpy as np
import pandas as pd
import pytest
from functions import BOUNDS, DIM, assert_same, ridge, start

import ridgefn as rf


def test_each_step_may_be_a_new_process_and_jobs_may_tell_at_once(tmp_path):
    options = {"budget": 60, "rounds": 2, "journal": str(tmp_path / "runs.jsonl")}
    opening = f"session = rf.Session(BOUNDS, **{options!r})\n"
    for _ in range(2):
        with start(opening + "print(*session.ask()[0])") as asking:
            ids = [int(number) for number in asking.communicate()[0].split()]
        again, X = rf.Session(BOUNDS, **options).ask()
        assert (list(again), len(ids)) == (ids, 30)
        results = list(zip(ids, ridge(X).tolist(), strict=True))
        steps = "for number, value in {}:\n    session.tell(number, value)"
        jobs = [start(opening + steps.format(results[job::3])) for job in range(3)]
        assert [job.communicate()[1] for job in jobs] == [""] * 3
    session = rf.Session(BOUNDS, **options)
    assert [part.shape for part in session.ask()] == [(0,), (0, DIM)]
    assert_same(session.fit(), rf.learn(ridge, BOUNDS, 60, rounds=2))


def test_results_come_back_through_a_shuffled_and_rounded_table(tmp_path):
    session, table = rf.Session(BOUNDS, 200, rounds=3), tmp_path / "results.csv"
    while len((asked := session.ask())[0]):
        frame = pd.DataFrame(asked[1], index=asked[0], columns=session.names).round(4)
        frame["y"] = ridge(frame.to_numpy())
        frame.loc[frame["x0"] > 0.9, "y"] = np.nan
        frame.sample(frac=1, random_state=0).iloc[:, ::-1].to_csv(table, index_label="id")
        back = pd.read_csv(table)
        session.tell(back["id"], back["y"][::-1], back.drop(columns=["id", "y"]))
    fit = session.fit()
    assert fit.verdict == "good"
    assert fit.batches <= 3
    X, y = fit.runs
    np.testing.assert_allclose(y, np.where(X[:, 0] > 0.9, np.nan, ridge(X)), atol=1e-14)


@pytest.mark.parametrize(
    ("ids", "y", "kind", "cause"),
    [
        ([1, 0], [5.0, 5.0], ValueError, "id 0 is 5, but it was told before as 2"),
        ([1, 99], [5.0, 5.0], ValueError, "an id is 99"),
        ([1, -1], [5.0, 5.0], ValueError, "an id is -1"),
        ([1.5], [5.0], ValueError, "whole number"),
        ([True, False], [5.0, 5.0], TypeError, "whole number"),
        ([1, 2], [5.0], ValueError, "one for each id"),
        ([1], ["crashed"], TypeError, "real numbers"),
    ],
)
def test_a_wrong_result_is_refused_and_loses_nothing(ids, y, kind, cause):
    session = rf.Session(BOUNDS, 10, rounds=1)
    session.ask()
    for _ in range(2):
        session.tell([0.0], [2])
    with pytest.raises(kind, match=cause):
        session.tell(ids, y)
    session.tell([], [])
    assert list(session.ask()[0]) == list(range(1, 10))
    assert list(session.fit().runs.y) == [2]
