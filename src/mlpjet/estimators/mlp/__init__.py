"""Replacements for scikit-learn's `MLPClassifier` and `MLPRegressor`."""

from mlpjet.estimators.mlp.classifier import MLPClassifier
from mlpjet.estimators.mlp.conversion import from_sklearn
from mlpjet.estimators.mlp.regressor import MLPRegressor

__all__ = ["MLPClassifier", "MLPRegressor", "from_sklearn"]
