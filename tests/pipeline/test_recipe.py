import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from fecli.errors import DataError
from fecli.pipeline.recipe import Recipe


@pytest.fixture
def text(fecli):
    fecli("scale --save r.json --report report.json", "größe\n1e-7\n3e-7\n")
    return Path("r.json").read_text(encoding="utf-8")


def edited(**keys):
    return lambda text: json.dumps(json.loads(text) | keys)


@pytest.mark.parametrize(
    ("damage", "wanted"),
    [
        (lambda text: "", "is empty"),
        (lambda text: "a,b\n1,2\n", "not a recipe"),
        (lambda text: b"\x80\x04\x95", "not a recipe"),
        (lambda text: "[]", "not a recipe"),
        (lambda text: '{"name": 1}', "not a recipe"),
        (lambda text: '{"a":' * 100_000, "not JSON"),
        (lambda text: text.encode("cp1252"), "not JSON"),
        (lambda text: Path("report.json").read_bytes(), "is a report"),
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text.replace('"ddof": 1', '"ddof": 0'), "edited"),
        (edited(steps=None), "edited"),
        (edited(format=99), "Upgrade fecli"),
    ],
)
def test_a_bad_recipe_gets_one_clear_line(fecli, write, text, damage, wanted):
    write("bad.json", damage(text))
    [line] = fecli("apply --recipe bad.json", "größe\n1\n", code=1).err.splitlines()
    assert "bad.json" in line
    assert wanted in line


@pytest.mark.parametrize("path", ["absent.json", "."])
def test_a_path_that_cannot_be_read(fecli, path):
    assert "cannot be read" in fecli(f"apply --recipe {path}", "a\n1\n", code=1).err


def test_saving_it_again_in_an_editor_does_no_harm(write, text):
    for same in (edited()(text), "\ufeff" + text.replace("\n", "\r\n")):
        assert Recipe.load(write("same.json", same)).encode().decode() == text


def with_learned(learned):
    recipe = Recipe.load("r.json")
    return replace(recipe, steps=[replace(recipe.steps[0], learned=learned)])


def test_a_step_from_another_version_is_named(write, text):
    write("other.json", with_learned({"type": "novel"}).encode())
    with pytest.raises(DataError, match="novel"):
        Recipe.load("other.json")


@pytest.mark.parametrize("value", [float("nan"), np.float64("inf"), np.float32("-inf")])
def test_what_json_cannot_hold_fails_on_saving(text, value):
    with pytest.raises(DataError, match=r"learned\.age\.edges\.1"):
        with_learned({"age": {"edges": [1.0, value]}}).encode()
