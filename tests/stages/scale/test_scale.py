import numpy as np
import pytest
from sklearn import preprocessing

VALUES = np.append(np.random.default_rng(0).lognormal(2, 0.5, 200), np.nan)
METHODS = ["zscore", "minmax", "logmax", "arctan", "robust"]


def scale(fecli, options, values, code=0):
    line = f"scale {options} --report report.json --save recipe.json"
    return fecli(line, {"x": values, "k": "a"}, code)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("", (VALUES - np.nanmean(VALUES)) / np.nanstd(VALUES, ddof=1)),
        ("--ddof 0", preprocessing.scale(VALUES)),
        ("-m minmax", preprocessing.minmax_scale(VALUES)),
        ("-m minmax --range=-1,3", preprocessing.minmax_scale(VALUES, (-1, 3))),
        ("-m logmax", np.log10(VALUES) / np.log10(np.nanmax(VALUES))),
        ("-m arctan", 2 / np.pi * np.arctan(VALUES)),
        ("-m robust", preprocessing.robust_scale(VALUES)),
    ],
)
def test_scales_match_their_definitions(fecli, options, wanted):
    assert scale(fecli, options, VALUES).numbers("x") == pytest.approx(wanted, nan_ok=True)


@pytest.mark.parametrize("method", METHODS)
def test_reverse_turns_a_column_round_and_can_be_undone(fecli, method):
    plain = scale(fecli, f"-m {method}", VALUES).numbers("x")
    turned = scale(fecli, f"-m {method} --reverse x", VALUES)
    wanted = 1 - plain if method in ("minmax", "logmax") else -plain
    assert turned.numbers("x") == pytest.approx(wanted, nan_ok=True)
    back = fecli("apply --recipe recipe.json --inverse", turned.out)
    assert back.numbers("x") == pytest.approx(VALUES, nan_ok=True)


@pytest.mark.parametrize(
    ("options", "values", "wanted"),
    [
        ("", [0.1, 0.1, 0.1], [0, 0, 0]),
        ("", [1e-20, 2e-20, 3e-20], [-1, 0, 1]),
        ("", [-1e308, 0, 1e308], [-1, 0, 1]),
        ("-m minmax", [4, 4], [0, 0]),
        ("-m robust", [1, 1, 1, 1, 6], [0, 0, 0, 0, 5]),
        ("-m logmax", [0, 9, 99], [0, 0.5, 1]),
        ("-m logmax --shift auto", [-5, 4, 94], [0, 0.5, 1]),
    ],
)
def test_awkward_columns(fecli, options, values, wanted):
    assert scale(fecli, options, values).numbers("x") == pytest.approx(wanted)


def test_minmax_hits_its_ends_exactly_and_clips_new_data(fecli):
    assert scale(fecli, "-m minmax --range 0.1,0.7 --clip", [3, 10]).cells["x"] == ["0.1", "0.7"]
    result = fecli("apply --recipe recipe.json --report report.json", {"x": [-5, 50]})
    assert result.cells["x"] == ["0.1", "0.7"]
    assert result.step["columns"]["x"]["clipped"] == 2


@pytest.mark.parametrize(
    ("method", "values"), [("logmax", [0.1, 0.5]), ("minmax", [-1e308, 1e308])]
)
def test_a_column_that_cannot_be_scaled_is_left_with_a_warning(fecli, method, values):
    result = scale(fecli, f"-m {method}", values)
    assert result.numbers("x").tolist() == values
    assert "x" in result.step["skipped"]
    assert "'x'" in result.err


@pytest.mark.parametrize("options", ["--reverse k", "--reverse nothing", "-m minmax --range 1,0"])
def test_bad_options_are_refused(fecli, options):
    assert options.split()[-2] in scale(fecli, options, [1, 2], code=2).err


def test_zscore_gives_the_certified_nist_values(fecli, data):
    paths = sorted((data / "published/nist-strd").iterdir())
    assert paths
    for path in paths:
        lines = path.read_text().splitlines()
        mean, std = (float(line.split(":")[-1].split()[0]) for line in lines[40:42])
        found = scale(fecli, "", " ".join(lines[60:]).split()).step["columns"]["x"]
        assert found["mean"] == pytest.approx(mean, rel=1e-14)
        assert found["std"] == pytest.approx(std, rel=1e-8)
