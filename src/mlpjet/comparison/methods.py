"""The classical methods, with settings that a careful user would start from."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import dummy, ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from mlpjet.comparison.lvq import LVQClassifier

BASELINE = "constant guess"


@dataclass(frozen=True)
class Method:
    name: str
    estimator: Any
    growth: float = 1.15  # time grows about as the number of rows to this power
    reads_codes: bool = False  # whether it takes the columns as categories, not as scaled numbers

    @property
    def trees_setting(self) -> str | None:
        """The name of the setting that counts an ensemble's trees or rounds."""
        if not type(self.estimator).__module__.startswith(ensemble.__name__):
            return None
        return "n_estimators" if hasattr(self.estimator, "n_estimators") else "max_iter"


class _SmoothedGaussianNB(naive_bayes.GaussianNB):
    """Measurements want little smoothing; a flag that is constant within a class would then outvote them."""

    def fit(self, X: Any, y: Any) -> Self:
        checked = np.arange(len(y)) % 4 == 3

        def accuracy(smoothing: float) -> float:
            model = naive_bayes.GaussianNB(var_smoothing=smoothing).fit(X[~checked], y[~checked])
            return model.score(X[checked], y[checked])

        if checked.any():
            self.var_smoothing = max((0.01, 0.1, 1.0), key=accuracy)
        return super().fit(X, y)


def classifiers(n_rows: int) -> list[Method]:
    """`n_rows` is the least that any will be trained on."""
    descent = {"tol": 1e-4, "average": n_rows > 5000}
    weak = tree.DecisionTreeClassifier(max_depth=3)
    return [
        Method("logistic regression", linear_model.LogisticRegression(max_iter=300)),
        Method("logistic regression (gradient descent)", linear_model.SGDClassifier("log_loss", **descent)),
        Method("support vector machine", svm.SVC(), growth=2),
        Method("support vector machine (gradient descent)", linear_model.SGDClassifier("hinge", **descent)),
        Method("linear discriminant analysis", LinearDiscriminantAnalysis(tol=1e-3)),
        Method("CART decision tree", tree.DecisionTreeClassifier(min_samples_leaf=_leaf(n_rows, 10))),
        Method("categorical naive Bayes", naive_bayes.CategoricalNB(), reads_codes=True),
        Method("Gaussian naive Bayes", _SmoothedGaussianNB(var_smoothing=0.01)),
        Method("k-nearest neighbours", neighbors.KNeighborsClassifier(min(10, n_rows), weights="distance")),
        Method("learning vector quantization", LVQClassifier()),
        Method("bagged trees", ensemble.RandomForestClassifier(50, max_features=None)),
        Method("random forest", ensemble.RandomForestClassifier()),
        Method("AdaBoost", ensemble.AdaBoostClassifier(weak)),
        Method("gradient boosting", ensemble.HistGradientBoostingClassifier(**_boosting(n_rows))),
        Method(BASELINE, dummy.DummyClassifier()),
    ]


def regressors(n_rows: int) -> list[Method]:
    descent = {"tol": 1e-4, "learning_rate": "adaptive", "eta0": 0.003}
    return [
        Method("linear regression", linear_model.Ridge()),  # plain least squares fails on one-hot columns
        Method("linear regression (gradient descent)", linear_model.SGDRegressor(**descent)),
        Method("support vector machine", svm.SVR(), growth=2),
        Method(
            "support vector machine (gradient descent)",
            linear_model.SGDRegressor("epsilon_insensitive", **descent),
        ),
        Method("CART decision tree", tree.DecisionTreeRegressor(min_samples_leaf=_leaf(n_rows, 10))),
        Method("k-nearest neighbours", neighbors.KNeighborsRegressor(min(10, n_rows), weights="distance")),
        Method("bagged trees", ensemble.RandomForestRegressor(50, max_features=None)),
        Method("random forest", ensemble.RandomForestRegressor(max_features=1 / 3)),
        Method("AdaBoost", ensemble.AdaBoostRegressor(tree.DecisionTreeRegressor(max_depth=6))),
        Method("gradient boosting", ensemble.HistGradientBoostingRegressor(**_boosting(n_rows))),
        Method(BASELINE, dummy.DummyRegressor()),
    ]


def _leaf(n_rows: int, most: int) -> int:
    return min(most, max(1, n_rows // 40))


def _boosting(n_rows: int) -> dict[str, Any]:
    """Early stopping refuses a class of one row, and without a penalty rare classes make it diverge."""
    return {"early_stopping": False, "l2_regularization": 1.0, "min_samples_leaf": _leaf(n_rows, 20)}
