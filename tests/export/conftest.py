import pytest
from export.tables import awkward_table

from mlpjet import TabularRegressor


@pytest.fixture(scope="session")
def table_regressor():
    """Its target's spread is a billionth of its size."""
    table, score = awkward_table(500, 0)
    return TabularRegressor("fast", random_state=0).fit(table, 1e9 + score)
