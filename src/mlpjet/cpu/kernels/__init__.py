"""One kernel for each kind of op. Importing a module registers its kernels."""

import mlpjet.cpu.tracing.functions  # noqa: F401 (gives values their exp, log, tanh and erf)
from mlpjet.cpu.kernels import (  # noqa: F401
    convolution,
    dense,
    dense_update,
    embedding,
    losses,
    normalization,
    pairing,
    pointwise,
    pooling,
    rows,
    sparse,
    update,
    warp,
)
from mlpjet.cpu.kernels.common import KERNELS

__all__ = ["KERNELS"]
