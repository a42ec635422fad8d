"""The kernel cache, on copies of the package in processes of their own."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.processes import finish, run_python, start_python

import mlpjet

NOTICE = "compiling kernels"
PREDICT = """
import numpy as np
from mlpjet import Network, layers
network = Network([layers.Dense(1, "leaky_relu", weights=[[1.0]])])
print(round(float(network.forward(np.full((5, 1), -100, "float32"))[0, 0]), 3))
"""
FIT = f"""{PREDICT}
network.fit(np.ones((5, 1), "float32"), np.zeros(5))
assert network.history[-1].loss < network.history[0].loss
"""


def copy_package(source, folder):
    shutil.copytree(source, folder / "mlpjet", ignore=shutil.ignore_patterns("__pycache__", "data"))


def cache_files(folder, pattern="*.kernel"):
    return {path: path.stat().st_mtime_ns for path in folder.rglob(pattern)}


def start_in(folder, script, **variables):
    return start_python("-c", script, paths=[folder], **{"NUMBA_CACHE_DIR": folder / "cache"} | variables)


def run_in(folder, script=PREDICT, **variables):
    output, errors = finish(start_in(folder, script, **variables))
    return float(output), errors.count(NOTICE)


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    """A fresh install, whose cache two processes filled at once."""
    folder = tmp_path_factory.mktemp("install")
    copy_package(Path(mlpjet.__file__).parent, folder)
    runs = [finish(process) for process in [start_in(folder, FIT) for _ in range(2)]]
    return SimpleNamespace(folder=folder, runs=runs)


@pytest.fixture
def install(raced, tmp_path):
    return shutil.copytree(raced.folder, tmp_path / "install")


def test_importing_and_building_compile_nothing(tmp_path):
    script = """
import sys, mlpjet
assert not {"numba", "sklearn"} & set(sys.modules)
print(mlpjet.Network([mlpjet.layers.Dense(2)], input_shape=3).summary())
assert not {"sklearn", "pandas"} & set(sys.modules)
"""
    _, errors = run_python("-c", script, NUMBA_CACHE_DIR=tmp_path)
    assert errors == ""
    assert not cache_files(tmp_path)


def test_racing_first_fits_succeed_and_give_notice_once(raced):
    assert [float(output) for output, _ in raced.runs] == [-1, -1]
    assert max(errors.count(NOTICE) for _, errors in raced.runs) == 1


def test_a_later_fit_compiles_nothing(install):
    before = cache_files(install)
    assert before
    assert run_in(install, FIT + "import sys; assert 'numba' not in sys.modules") == (-1, 0)
    assert cache_files(install) == before


def test_a_constant_changed_in_another_file_is_seen(install):
    kernel = install / "mlpjet/cpu/kernels/common.py"
    source = kernel.read_text()
    assert "op.activation.value(z)" in source
    kernel.write_text(source.replace("op.activation.value(z)", "3 * op.activation.value(z)"))
    assert run_in(install) == (-3, 1)


def test_another_processor_gets_its_own_kernels(install):
    before = cache_files(install)
    assert run_in(install, NUMBA_CPU_NAME="generic") == (-1, 1)
    assert cache_files(install).items() > before.items()


def test_damaged_files_are_replaced(install):
    kinds = {"Dense": lambda code: code[: len(code) // 2], "Gather": lambda _: b"", "Scatter": bytes.upper}
    for kernel, damage in kinds.items():
        paths = cache_files(install, f"{kernel}_*.kernel")
        assert paths
        for path in paths:
            path.write_bytes(damage(path.read_bytes()))
    assert run_in(install) == (-1, 1)
    assert run_in(install) == (-1, 0)


def test_no_folder_to_write_in(raced, tmp_path):
    """Files stand where the folders would go, which stops even the superuser."""
    copy_package(raced.folder / "mlpjet", tmp_path)
    for package in tmp_path.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    (tmp_path / "file").touch()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA"], tmp_path / "file" / "home")
    assert run_in(tmp_path, FIT, NUMBA_CACHE_DIR=None, **homes) == (-1, 1)
    assert not cache_files(tmp_path)


def test_editing_a_registered_activation_recompiles_it(install):
    script = "import own\n" + PREDICT.replace("leaky_relu", "own")
    for factor in 2, 3:
        (install / "own.py").write_text(
            f"import mlpjet\nFACTOR = {factor}\n"
            "mlpjet.register_activation('own', lambda z: FACTOR * z, lambda z, y: FACTOR)\n"
        )
        assert run_in(install, script, PYTHONDONTWRITEBYTECODE=1) == (-100 * factor, 1)
