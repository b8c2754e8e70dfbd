"""int8 quantization of vectors. The engine imports this module, so it must not import Django."""

import numpy as np
from numpy.typing import NDArray

INT8_MAX = 127


def quantize_vectors(vectors: NDArray[np.floating], scale: float | np.floating) -> NDArray[np.int8]:
    """Return `scale * vectors` rounded to int8."""
    return np.rint(scale * vectors).astype(np.int8)
