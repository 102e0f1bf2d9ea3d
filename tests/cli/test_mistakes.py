import pytest

from fecli.cli.mistakes import OTHER_NAMES
from fecli.commands import COMMANDS


@pytest.mark.parametrize(
    ("word", "line"),
    [
        ("predict", "apply --recipe FILE --predict"),
        ("score", "evaluate"),
        ("train", "auto"),
        ("Fit", "auto"),
        ("describe", "profile"),
        ("join", "derive -m lookup"),
        ("SQL", "export"),
        ("cross_validate", "evaluate --model NAME"),
    ],
)
def test_another_tools_word_leads_to_the_command(fecli, word, line):
    assert f"Did you mean fecli {line}?" in fecli(f"{word} data.csv", code=2).err


@pytest.mark.parametrize("line", [line for line in OTHER_NAMES if not line.startswith("-")])
def test_every_hint_names_a_real_command_method_and_flags(fecli, line):
    shown = fecli(f"{line.split()[0]} --help").out
    assert [word for word in line.split() if word.islower() and word not in shown] == []


def test_no_word_has_two_meanings():
    words = [*COMMANDS, *" ".join(OTHER_NAMES.values()).split()]
    assert len(words) == len(set(words))


@pytest.mark.parametrize(
    ("flag", "offer"),
    [("--predcit", "--predict"), ("--model", None), ("--thr", "--threshold"), ("--coverage", None)],
)
def test_a_flag_is_offered_only_if_it_is_close(fecli, flag, offer):
    error = fecli(f"apply {flag}", code=2).err
    assert f"Did you mean '{offer}'?" in error if offer else "Did you mean" not in error


@pytest.mark.parametrize("given", [".", "pipeline.yaml"])
def test_the_folder_or_its_pipeline_as_a_recipe_leads_to_the_right_file(fecli, write, given):
    write("pipeline.yaml", "target: y\n")
    assert "recipe.json from --into" in fecli(f"apply --recipe {given}", {"x": [1]}, code=1).err
