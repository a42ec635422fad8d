"""`--scheduler`: training on a Dask cluster that is already running."""

from collections.abc import Iterator
from contextlib import contextmanager

from mlpjet.cli.terminal import note


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    import joblib

    try:
        from distributed import Client
    except ImportError:
        raise ImportError("--scheduler needs Dask. Install it with: pip install distributed") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OSError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            note(f"Waiting for a worker to join the scheduler at {address}.")
            client.wait_for_workers(1)
        with joblib.parallel_config("dask", client=client):
            yield
