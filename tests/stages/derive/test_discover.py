import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsRegressor

from fecli.stages.derive.discovery.screen import Screen
from fecli.stages.derive.neighbors import closeness

DISCOVER = "derive -m discover -t y --report report.json --save recipe.json"
ROWS = 2500


def others(random):
    numbers = {f"x{at}": random.lognormal(0, 1, ROWS).round(3) + 0.01 for at in range(6)}
    codes = {f"c{at}": random.choice(list("abcdefghijkl"), ROWS) for at in range(6)}
    return pd.DataFrame(numbers | codes)


def test_a_planted_ratio_is_found_and_named(fecli):
    rows = others(random := np.random.default_rng(0))
    rows["y"] = np.tanh(np.log(rows.x1 / rows.x4)) + random.normal(0, 0.1, ROWS)
    result = fecli(f"{DISCOVER} --top 1", rows)
    [(name, found)] = result.step["columns"].items()
    assert (name, found["definition"]) == ("x1_per_x4", "x1 / x4") and found["gain"] > 0.1
    assert list(result.frame) == [*rows, name]
    assert result.numbers(name) == pytest.approx(rows.x1 / rows.x4)


def test_a_planted_cross_becomes_its_mean_out_of_fold(fecli):
    rows = others(random := np.random.default_rng(1))
    effects = random.choice([0.1, 0.9], (12, 12))
    chances = effects[rows.c2.map(ord) - 97, rows.c5.map(ord) - 97]
    rows["y"] = (random.random(ROWS) < chances) * 1
    result = fecli(f"{DISCOVER} --top 3", rows)
    assert 1 <= len(result.step["added"]) <= 3
    assert "c2 and c5" in result.step["columns"]["c2_x_c5"]["definition"]
    replayed = fecli("apply --recipe recipe.json", rows.drop(columns="y")).numbers("c2_x_c5")
    assert np.corrcoef(replayed, chances)[0, 1] > 0.95
    assert not np.allclose(replayed, result.numbers("c2_x_c5"))


@pytest.mark.parametrize("seed", range(3))
def test_noise_keeps_nothing(fecli, seed):
    rows = others(random := np.random.default_rng(seed))
    result = fecli(f"{DISCOVER} --effort quick", rows.assign(y=random.normal(size=ROWS)))
    assert result.step["added"] == []


@pytest.mark.parametrize("cells", [16, 1000])
def test_the_screen_gives_chance_a_standard_score(cells):
    random = np.random.default_rng(0)
    screen = Screen(random.normal(size=(2000, 1)), np.ones(2000))
    scores = [screen.z(random.integers(0, cells, 2000)) for _ in range(400)]
    assert abs(np.mean(scores)) < 0.3 and 0.8 < np.std(scores) < 1.2


def test_neighbors_agree_with_scikit_learn_and_never_see_their_own_label(fecli):
    random = np.random.default_rng(0)
    rows, new = (
        pd.DataFrame(random.random((n, 2)) * [1, 50], columns=["a", "b"]) for n in (500, 40)
    )
    rows["y"] = random.normal(size=500)
    trained = fecli("derive -m neighbors -t y --counts 4 --save recipe.json", rows)
    assert abs(np.corrcoef(trained.numbers("neighbors_4"), rows.y)[0, 1]) < 0.15
    spread = rows[["a", "b"]].std()
    peer = KNeighborsRegressor(4, weights=closeness).fit(rows[["a", "b"]] / spread, rows.y)
    replayed = fecli("apply --recipe recipe.json", new).numbers("neighbors_4")
    assert replayed == pytest.approx(peer.predict(new / spread), abs=1e-6)


def test_found_measures_of_text_read_a_new_spelling_as_it_is(fecli):
    random = np.random.default_rng(0)
    letters, capitals = random.choice(list("abcdefgh"), (600, 2, 6)), random.integers(0, 13, 600)
    texts = [" ".join(map("".join, words)) for words in letters]
    texts = [text[:n].upper() + text[n:] for text, n in zip(texts, capitals, strict=True)]
    table = {"note": texts, "x": random.random(600), "y": capitals + random.normal(0, 0.1, 600)}
    fecli("derive -m discover -t y --effort quick --save r.json", table)
    lower = texts[list(capitals).index(0)]
    new = fecli("apply --recipe r.json", {"note": [lower, lower.upper()], "x": [0.5, 0.5]})
    assert new.numbers("note_capital_share") == pytest.approx([0, 12 / 13])
