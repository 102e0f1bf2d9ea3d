"""Names for the NumPy arrays that the layers pass around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]  # NaN is a missing value
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Counts = NDArray[Any]  # of rows: integers, or floats where the rows have weights
