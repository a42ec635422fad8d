"""Settings for the whole suite."""

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

# The first example of a test may have to compile kernels, so none is timed.
settings.register_profile(
    "mlpjet", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("mlpjet")


@pytest.fixture
def own_activations(monkeypatch):
    """Forget, after the test, the activations that it registers."""
    from mlpjet.formulas import activations

    monkeypatch.setattr(activations, "_registered", dict(activations._registered))
