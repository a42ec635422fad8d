"""Class labels as class numbers, without sorting the rows."""

from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

_WIDEST_TABLE = 65_536


def _fits_table(y: np.ndarray) -> bool:
    return y.dtype.kind in "iu" and y.min() >= 0 and y.max() < _WIDEST_TABLE


def classes_in(y: np.ndarray) -> np.ndarray:
    """The sorted labels of a flat `y`, or the column numbers of an indicator matrix."""
    if y.ndim == 2:
        if y.dtype.kind not in "biuf" or not ((y == 0) | (y == 1)).all():
            raise ValueError(
                "Multioutput target data is not supported: a y with several columns must hold only 0 and 1,"
                " a column for each label."
            )
        return np.arange(y.shape[1])
    if _fits_table(y):
        present = np.zeros(int(y.max()) + 1, bool)
        present[y] = True
        return present.nonzero()[0].astype(y.dtype)
    if y.dtype == object:
        distinct = set(y)
        if strays := [label for label in distinct if not isinstance(label, str)]:
            raise ValueError(
                f"Unknown label type: y has the dtype object and holds {strays[0]!r}."
                " Labels must be all text or all whole numbers; convert them with astype(str) or astype(int)."
            )
        return np.array(sorted(distinct))
    classes = np.unique(y)
    if y.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("Input y contains NaN or infinity. Drop the rows that have no label.")
    if y.dtype.kind == "f" and (fractions := classes[classes % 1 != 0]).size:
        raise ValueError(
            f"Unknown label type: continuous. Labels must be text or whole numbers,"
            f" but y holds {fractions[0]}. Use MLPRegressor to predict amounts."
        )
    return classes


def class_numbers(name: str, y: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The place of each label in `classes`."""
    if classes.dtype.kind in "iu" and y.dtype.kind in "iu" and classes.tolist() == [*range(len(classes))]:
        if y.min() >= 0 and y.max() < len(classes):
            return y
    elif y.dtype.kind == classes.dtype.kind != "O" or {y.dtype.kind, classes.dtype.kind} <= {*"biuf"}:
        numbers = np.searchsorted(classes[:-1], y)
        if (classes[numbers] == y).all():
            return numbers
    places = {label: at for at, label in enumerate(classes.tolist())}
    try:
        return np.fromiter(map(places.__getitem__, y.tolist()), np.int64, len(y))
    except KeyError as error:
        raise ValueError(
            f"`{name}` has classes not in `self.classes_`. `self.classes_` has {classes}."
            f" `{name}` has {error.args[0]!r}."
        ) from None


def weights_of_classes(
    class_weight: Any, classes: np.ndarray, numbers: np.ndarray, sample_weight: np.ndarray | None
) -> np.ndarray:
    if class_weight == "balanced":
        totals = np.bincount(numbers.astype(np.intp), sample_weight, len(classes))
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    weights = compute_class_weight(class_weight, classes=classes, y=classes)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"class_weight must hold finite numbers that are not negative, not {class_weight}.")
    return weights
