import numpy as np
import pytest

from mlpjet import TabularClassifier
from mlpjet.graph.models import graph_of


@pytest.mark.parametrize("share", [0.2, 0.38, 0.7])
def test_a_levels_count_and_its_mean_target_are_told_apart(share):
    rng = np.random.default_rng(0)
    table = {"shop": [f"shop {number}" for number in rng.integers(0, 120, 400)]}
    model = TabularClassifier("fast", random_state=0).fit(table, rng.random(400) < share)
    assert graph_of(model).members[0].features == ("shop: how common", "shop: mean target")
