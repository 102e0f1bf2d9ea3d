import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

from fecli.models.stored.neighbors import Neighbors


@pytest.mark.parametrize(("width", "p"), [(3, 2), (20, 2), (20, 1)])
def test_a_weight_acts_as_copies_in_any_batch(width, p):
    rng = np.random.default_rng(0)
    x, y, copies = rng.normal(size=(600, width)), rng.normal(size=600), rng.integers(1, 4, 600)
    new = rng.normal(size=(50, width))
    model = Neighbors(x, y, copies * 1.0, 0, 5, False, "minkowski", p)
    theirs = KNeighborsRegressor(p=p).fit(x.repeat(copies, axis=0), y.repeat(copies)).predict(new)
    np.testing.assert_allclose(model.outputs(new)[:, 0], theirs)
    for rows in (slice(0), slice(7, 8)):
        np.testing.assert_array_equal(model.outputs(new[rows]), model.outputs(new)[rows])
