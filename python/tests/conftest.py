import matplotlib
import pytest
from functions import BOUNDS, ridge
from hypothesis import settings

import ridgefn as rf

matplotlib.use("agg")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40)
settings.register_profile("long", derandomize=True, deadline=None, max_examples=1000)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def fit():
    return rf.learn(ridge, BOUNDS)
