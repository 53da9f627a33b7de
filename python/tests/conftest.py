import matplotlib
import pytest
from functions import BOUNDS, ridge

import ridgefn as rf

matplotlib.use("agg")


@pytest.fixture(scope="session")
def fit():
    return rf.learn(ridge, BOUNDS)
