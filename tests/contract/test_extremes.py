import numpy as np
import pytest

TABLE = {
    "a": np.arange(40.0) % 7,
    "b": [-1.6e308, 1.7e308, -1.5e308, -1.6e308] * 10,
    "c": ["", *range(39)],
    "y": [0, 1, 0, 0] * 10,
}
REFUSING = {
    "impute": "reweight em model",
    "outliers": "gaussian mixture regression knn dbscan kmeans lof forest",
    "select": "relief redundant rfe lvw forward backward exhaustive lasso tree",
    "reduce --exclude c": "pca lda",
}


@pytest.mark.parametrize(
    "command", [f"{stage} -m {each}" for stage, names in REFUSING.items() for each in names.split()]
)
def test_values_whose_difference_overflows_are_an_error_with_their_place(fecli, command):
    assert "line 3, column 'b': 1.7e+308" in fecli(f"{command} -t y", TABLE, code=1).err


@pytest.mark.parametrize("method", ["mutual-info", "correlation", "chi2", "anova", "iv"])
def test_filters_rank_such_a_column(fecli, method):
    assert list(fecli(f"select -m {method} -t y --top 1", TABLE).cells) == ["b", "y"]


def test_the_remedies_work(fecli):
    clipped = fecli("outliers -c b --action clip", TABLE | {"b": [1e308, -1e308, *range(38)]})
    assert np.isfinite(fecli("reduce -c a,b", clipped.out).numbers("pc1")).all()
    marked = fecli("impute -m em -t y --na 1.7e+308", TABLE)
    assert (marked.numbers("b") < 0).all()
