"""Full-batch training by SciPy's L-BFGS-B, on the engine's gradient."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlpjet.network.optimizers import LBFGS
from mlpjet.network.stepping import Stepper
from mlpjet.network.training import full_gradient


@dataclass
class LbfgsResult:
    """SciPy's account of a fit. `status` is 0 if it converged and 1 if it reached a limit."""

    loss: float
    iterations: int
    evaluations: int
    status: int
    message: str


def minimize(
    stepper: Stepper,
    order: np.ndarray,
    optimizer: LBFGS,
    iterations: int,
    after_iteration: Callable[[float], bool],
) -> LbfgsResult:
    """`after_iteration(loss)` sees the new weights, and returns True to stop."""
    from scipy import optimize  # slow to import, and only this solver needs it
    from threadpoolctl import threadpool_limits

    learned = [each for each in stepper.copies if each.learned and each.pace]
    if any(each.name == "variance" for each in stepper.copies):
        raise ValueError("BatchNorm needs batches: train it with sgd, adam or adamw, not lbfgs.")
    ends = np.cumsum([each.array.size for each in learned])[:-1]
    total = stepper.total_weight(order)
    l2 = np.concatenate([np.full(each.array.size, each.penalised * optimizer.l2 / total) for each in learned])
    accepted = np.concatenate([each.array.ravel() for each in learned], dtype=np.float64)

    def install(point: np.ndarray) -> None:
        for parameter, values in zip(learned, np.split(point, ends), strict=True):
            parameter.array.reshape(-1)[:] = values

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        install(point)
        loss, pull = full_gradient(stepper, order), l2 * point
        return loss + 0.5 * float(pull @ point), np.concatenate(stepper.gradients(learned), axis=None) + pull

    def callback(intermediate_result: Any) -> None:
        accepted[:] = intermediate_result.x
        if after_iteration(float(intermediate_result.fun)):
            raise StopIteration

    options = {"maxiter": iterations, "maxfun": optimizer.max_evaluations, "gtol": optimizer.tolerance}
    try:
        # BLAS threads would spin beside the engine's, and would make the sums depend on their number.
        with threadpool_limits(1, user_api="blas"):
            result = optimize.minimize(
                objective, accepted.copy(), method="L-BFGS-B", jac=True, callback=callback, options=options
            )
    finally:
        install(accepted)
    return LbfgsResult(
        float(result.fun), int(result.nit), int(result.nfev), int(result.status), str(result.message)
    )
