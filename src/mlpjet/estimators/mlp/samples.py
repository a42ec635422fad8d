"""Checked data for one fit, and the share of it that is held out."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import _safe_indexing, column_or_1d
from sklearn.utils.validation import validate_data

from mlpjet.mapped import is_large_mapped, taken
from mlpjet.network.data import as_numbers, as_weights

_READ_AS_THEY_ARE = (np.float64, np.float32, np.uint8)
_LARGEST_FOR_FLOAT32 = 2**24
_ROWS_FOR_SCALE = 256


@dataclass
class Samples:
    """`given` and `y` are what a scorer expects; `X`, `targets` and `weights` are what the network reads."""

    given: Any
    X: Any
    y: np.ndarray
    sample_weight: np.ndarray | None
    sparse_y: bool
    targets: np.ndarray
    weights: np.ndarray | None  # times the class weights

    def __len__(self) -> int:
        return len(self.y)

    def outgrow_float32(self) -> bool:
        """Whether the data is on a scale at which float32 rounds whole numbers, and Adam's squares overflow.

        A few evenly spaced rows tell the scale; reading them all would add to the time of every fit.
        """
        values = self.X if isinstance(self.X, np.ndarray) else self.X.data
        spaced = (each[:: 1 + len(each) // _ROWS_FOR_SCALE] for each in (values, self.targets))
        return any(each.size and float(abs(each).max()) > _LARGEST_FOR_FLOAT32 for each in spaced)

    def take(self, rows: np.ndarray, scored: bool) -> "Samples":
        fields = {name: getattr(self, name) for name in ("X", "y", "sample_weight", "targets", "weights")}
        some: Any = {name: None if value is None else taken(value, rows) for name, value in fields.items()}
        has_names = scored and hasattr(self.given, "columns")
        return replace(self, given=_safe_indexing(self.given, rows) if has_names else some["X"], **some)


def is_plain(model: Any, X: Any) -> bool:
    """Whether scikit-learn's validation, which takes longer than a small prediction, has nothing to do."""
    return (
        type(X) is np.ndarray
        and X.ndim == 2
        and X.size > 0
        and X.dtype.char in "fdB"
        and "feature_names_in_" not in model.__dict__
    )


def checked(model: Any, X: Any, y: Any, sample_weight: Any, *, reset: bool, numeric: bool) -> Samples:
    """Leaves NaN and infinity in X to the engine, so that X is read once."""
    given = X
    plain_y = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in ("biuf" if numeric else "biufU")
    if is_plain(model, X) and plain_y and len(X) == len(y) and (reset or X.shape[1] == model.n_features_in_):
        model.n_features_in_ = X.shape[1]
    else:
        options: Any = {"accept_sparse": "csr", "dtype": _READ_AS_THEY_ARE, "ensure_all_finite": False}
        if is_large_mapped(X):  # scikit-learn would convert it in memory
            X, options["dtype"] = as_numbers("X", X, "float64"), None
        X, y = validate_data(model, X, y, reset=reset, multi_output=True, y_numeric=numeric, **options)
    if sparse_y := not plain_y and sparse.issparse(y):
        y = y.toarray()
    if y.ndim == 2 and y.shape[1] == 1:
        y = column_or_1d(y, warn=True)
    if sample_weight is not None:
        each = np.full(len(y), sample_weight) if isinstance(sample_weight, Real) else sample_weight
        sample_weight = np.ravel(as_weights(each, len(y), "float64"))  # type: ignore[arg-type]
    return Samples(given, X, y, sample_weight, sparse_y, y, sample_weight)


def split(
    samples: Samples, fraction: float, stratified: bool, rng: np.random.RandomState
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the training rows and of the validation rows."""
    from sklearn.model_selection import train_test_split  # slow to import, and most fits need no split

    strata = samples.targets.astype(bool) if stratified else None
    if strata is not None and 1 in (strata.sum(), (~strata).sum()):
        strata = strata.astype(str)  # for the very message that scikit-learn's MLP fails with
    rows = np.arange(len(samples))
    training, validation = train_test_split(rows, test_size=fraction, stratify=strata, random_state=rng)
    if len(validation) < 2:
        raise ValueError(
            f"The validation set is too small: it needs 2 rows, but validation_fraction={fraction} of"
            f" {len(rows)} gives {len(validation)}. Raise the fraction, or pass X_val and y_val to fit."
        )
    if samples.weights is not None and not all(
        samples.weights[each].any() for each in (training, validation)
    ):
        raise ValueError(
            "The split for early stopping left all the rows on one side with a weight of zero."
            " Drop the rows without weight, or pass X_val and y_val to fit."
        )
    return training, validation
