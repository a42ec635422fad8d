import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from mlpjet.columns import as_table, class_codes, read_target


@pytest.mark.parametrize(
    ("y", "classes", "codes"),
    [
        ([" yes", "no", "", "yes "], ["no", "yes"], [1, 0, -1, 1]),
        (pl.Series(["TRUE", "FALSE", None]), ["FALSE", "TRUE"], [1, 0, -1]),
        (np.array([True, False]), [False, True], [1, 0]),
        (np.array([7, 3, 5, 3, 3, 7]), [3, 5, 7], [2, 0, 1, 0, 0, 2]),
        (pd.Series([1.0, np.nan, 0.0]), [0.0, 1.0], [1, -1, 0]),
        (["1", "1.0", "0", "-"], ["0", "1"], [1, 1, 0, -1]),
        (["None", "Mild", None], ["Mild", "None"], [1, 0, -1]),
        (["+", "-"], ["+", "-"], [0, 1]),
        (pd.Series([2.5, 1.5], dtype="category"), [1.5, 2.5], [1, 0]),
    ],
)
def test_classes_stay_as_typed(y, classes, codes):
    target = read_target(y)
    assert target.task == "classification"
    assert [(label, type(label)) for label in target.classes.tolist()] == [(c, type(c)) for c in classes]
    assert target.values.tolist() == class_codes(y, target.classes).tolist() == codes
    assert target.n_missing == codes.count(-1)


def test_numbers_are_regression():
    target = read_target(as_table({"Price": ["1.234,5", "NA", "300"]})["Price"])
    assert (target.task, target.reason) == ("regression", "'Price' holds numbers with 2 different values")
    assert_array_equal(target.values, [1234.5, np.nan, 300])
    assert target.present.tolist() == [True, False, True]
    assert read_target(np.arange(100)).task == "regression"


def test_the_task_can_be_chosen():
    assert read_target([0, 1, 1], "regression").values.tolist() == [0, 1, 1]
    assert read_target([1, 1], "regression").values.tolist() == [1, 1]
    assert len(read_target(np.arange(100) % 26, "classification").classes) == 26


def test_labels_match_classes_across_dtypes():
    assert class_codes([1.0, 0, None, 5], np.array(["0", "1"])).tolist() == [1, 0, -1, -2]


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        (["a", " a", None], None, "only one class, 'a'"),
        ([1, 1], None, "only one class"),
        ([None, ""], None, "missing .* in every row"),
        ([f"u{n}" for n in range(30)], None, "identifier"),
        (pd.Series(range(30), name="order_id"), None, "'order_id' looks like an identifier"),
        (np.arange(4000) % 1001, "classification", "at most 1,000 classes"),
        (["cheap", "dear"], "regression", "row 1: 'cheap' is not a number"),
        ([1.5, np.inf], None, "infinity in row 2"),
        (["2024-01-01", "2024-01-02"], None, "holds dates"),
        ([0, 1], "ranking", "classification or regression"),
    ],
)
def test_bad_targets(y, task, message):
    with pytest.raises(ValueError, match=message):
        read_target(y, task)


def test_slips_in_typing_make_no_classes():
    with pytest.warns(UserWarning, match="Read 'No', 'YES', 'yes.' as 'no', 'yes', 'yes'"):
        target = read_target(["YES", "No", "yes.", *["yes", "no"] * 2])
    assert target.classes.tolist() == ["no", "yes"]
    assert target.values.tolist() == [1, 0, 1, 1, 0, 1, 0]
    assert class_codes(["No", "YES"], target.classes).tolist() == [0, 1]
    assert read_target(["a", "A", "b"] * 2).classes.tolist() == ["A", "a", "b"]


@pytest.mark.parametrize("form", ["{:02}", "{} kg"])
def test_padded_numbers_and_numbers_with_a_unit_mean_regression(form):
    target = read_target([form.format(n % 30) for n in range(90)])
    assert (target.task, target.values[:3].tolist()) == ("regression", [0, 1, 2])
