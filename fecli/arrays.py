"""Names for the NumPy arrays that the layers pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]  # NaN is a missing value
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
