"""Finding a Dask cluster and handing it work, without importing Dask where the user has not."""

import sys
import threading
from collections.abc import Callable
from typing import Any

from joblib.parallel import get_active_backend

_CONFIG_LOCK = threading.Lock()  # Dask's configuration is shared by all threads


def is_dask(data: Any) -> bool:
    return hasattr(type(data), "__dask_graph__")


def joblib_client() -> Any:
    """The client that `joblib.parallel_config("dask")` has chosen, or None."""
    return getattr(get_active_backend()[0], "client", None) if "distributed" in sys.modules else None


def current_client() -> Any:
    """The client that would compute a Dask frame, or None."""
    try:
        return joblib_client() or sys.modules["distributed"].get_client()
    except (KeyError, ValueError):
        return None


def submitted(client: Any, function: Callable[..., Any], *arguments: Any) -> Any:
    """A future. Data goes inside the task, though Dask advises to scatter it: that dies with its worker."""
    import dask

    with _CONFIG_LOCK, dask.config.set({"distributed.admin.large-graph-warning-threshold": 2**62}):
        return client.submit(function, *arguments, pure=False)
