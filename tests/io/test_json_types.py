"""A column's type in JSON lines is decided on all its rows."""

import json

import pytest

ROWS = 60
TABLE = {
    "x": range(ROWS),
    "zip": ["12345"] * (ROWS - 1) + ["01234"],
    "gaps": ["NA"] * (ROWS - 1) + ["7"],
    "flag": ["true"] * ROWS,
    "answer": ["true"] * (ROWS - 1) + ["maybe"],
}


@pytest.mark.parametrize("line", ["scale -c x", "apply --recipe recipe.json"])
def test_the_blocks_do_not_matter(fecli, write, any_size, line):
    write("in.csv", TABLE)
    fecli("scale -c x in.csv --save recipe.json")
    rows = [json.loads(text) for text in fecli(f"{line} in.csv --jsonl").out.splitlines()]
    found = {name: [row[name] for row in rows] for name in list(TABLE)[1:]}
    assert found == {
        "zip": TABLE["zip"],
        "gaps": [None] * (ROWS - 1) + [7],
        "flag": [True] * ROWS,
        "answer": TABLE["answer"],
    }
