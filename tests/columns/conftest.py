import pytest

from mlpjet.columns import cells


@pytest.fixture(scope="module")
def bulk_polars():
    """Send even short Polars columns the way of long ones, so that lists and Polars test different code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cells, "BULK_ROWS", 0)
        yield
