"""Estimators that take a table as it is."""

from mlpjet.estimators.tabular.estimators import TabularClassifier, TabularRegressor
from mlpjet.estimators.tabular.leaks import LeakWarning

__all__ = ["LeakWarning", "TabularClassifier", "TabularRegressor"]
