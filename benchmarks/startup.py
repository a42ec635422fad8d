"""Start-up with a cold and a warm kernel cache, memory while fitting, and other costs around training.

python benchmarks/startup.py
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings

import numpy as np
from measuring import fastest, print_table
from sklearn.model_selection import GridSearchCV

import mlpjet

FIRST_FIT = """
import time, warnings, numpy as np, sklearn.neural_network
warnings.simplefilter("ignore")
X = np.random.default_rng(0).normal(size=(300, 20))
began = time.perf_counter()
from mlpjet import MLPClassifier
MLPClassifier(max_iter=1).fit(X, X[:, 0] > 0).predict(X)
print(time.perf_counter() - began)
"""


def first_fit(cache: str) -> float:
    """Seconds for importing the class, fitting and predicting, in a process that has scikit-learn loaded."""
    command = [sys.executable, "-c", FIRST_FIT]
    return float(
        subprocess.run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, capture_output=True).stdout
    )


def peak_megabytes(X: np.ndarray, y: np.ndarray, epochs: int) -> float:
    tracemalloc.start()
    mlpjet.MLPClassifier(max_iter=epochs, n_iter_no_change=epochs).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def late_over_early_epochs(X: np.ndarray, y: np.ndarray) -> float:
    """Dead units leave Adam's state to decay into denormal numbers, which would slow the later epochs."""
    layers = [mlpjet.layers.Dense(128, "relu"), mlpjet.layers.Dense(1, "sigmoid")]
    network = mlpjet.Network(layers).fit(X, y, 1)
    network.biases[0][:120] = -1e3
    times = np.diff([epoch.seconds for epoch in network.fit(X, y, 60).history[1:]])
    return float(np.median(times[-20:]) / times[0])


def grid_search(X: np.ndarray, y: np.ndarray, n_jobs: int) -> float:
    model = mlpjet.MLPClassifier((256, 128), max_iter=4)
    search = GridSearchCV(model, {"alpha": [1e-5, 1e-4, 1e-3, 1e-2]}, cv=3, n_jobs=n_jobs, refit=False)
    return fastest(lambda: search.fit(X, y), 3)


def measurements() -> list[list[object]]:
    command = [sys.executable, "-m", "mlpjet", "--help"]
    rows = [["`mlpjet --help`, s", fastest(lambda: subprocess.run(command, capture_output=True, check=True))]]
    with tempfile.TemporaryDirectory() as cache:
        rows.append(["Import, first fit and prediction ever, s", first_fit(cache)])
        rows.append(["The same in a later process, s", min(first_fit(cache) for _ in range(3))])
    X = np.random.default_rng(0).standard_normal((200_000, 200), np.float32)
    y = X[:, 0] > 0
    peak_megabytes(X, y, 1)  # so that compiling is not counted
    for epochs in 1, 10:
        rows.append(
            [
                f"Peak memory of {epochs} epochs beyond {X.nbytes / 1e6:.0f} MB of input, MB",
                peak_megabytes(X, y, epochs),
            ]
        )
    rows.append(
        [
            "Time of late epochs over the first, with dead units",
            late_over_early_epochs(X[:10_000], y[:10_000]),
        ]
    )
    for n_jobs in 1, -1:
        time.sleep(1)
        rows.append([f"`GridSearchCV(n_jobs={n_jobs})`, s", grid_search(X[:30_000], y[:30_000], n_jobs)])
    return rows


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.environ["PYTHONWARNINGS"] = "ignore"
    print_table(["What", "Result"], measurements())
