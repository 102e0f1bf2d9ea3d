"""Flags, YAML and the errors that they give."""

from pathlib import Path

import pytest

TABLE = "a,b,NO,1e\n1,10,1,2\n3,30,3,4\n"
PIPELINE = "target: b\nsteps:\n  - scale:\n      method: minmax\n      columns: [a]\n"
SCALED = "a,b,NO,1e\n0,10,1,2\n1,30,3,4\n"


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("scale t.csv -c aa", 2, "no column 'aa'. Did you mean 'a'?"),
        ("scale t.csv --dof 1", 2, "--ddof"),
        ("scale t.csv --ddof x", 2, "--ddof: 'x' is not a whole number"),
        ("scale t.csv --ddof 3", 2, "It must be at least 0 and at most 1"),
        ("scale t.csv --seed 12345678901234567890", 2, "is too large"),
        ("scale t.csv --report ''", 2, "--report: the path is empty"),
        ("derive t.csv -m formula --set r=a --set r=b", 2, "--set: 'r' is given twice"),
        ("scale t.csv -m zscor", 2, "Did you mean 'zscore'?"),
        ("scale t.csv -m minmax --ddof 0", 2, "minmax does not use it"),
        ("scale t.csv --positive 1", 2, "Add --target"),
        ("scale t.csv -c a --exclude a", 2, "also in --exclude"),
        ("scale t.csv --report t.csv", 2, "is an input"),
        ("scale gone.csv", 1, "gone.csv: no such file"),
        ("scale t.csv --config gone.yaml", 1, "gone.yaml: No such file"),
    ],
)
def test_a_slip_gives_one_line_and_leaves_nothing(fecli, write, line, code, words):
    write("t.csv", TABLE)
    result = fecli(f"{line} -o out.csv --save r.json", code=code)
    assert words in result.err
    assert result.err.count("\n") == 1
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


@pytest.mark.parametrize(
    "text",
    [
        PIPELINE,
        "\ufeff" + PIPELINE.replace("\n", "\r\n"),
        PIPELINE.encode("utf-16"),
        PIPELINE.upper(),
        PIPELINE.replace("minmax", "ｍｉｎｍａｘ"),
        "---\n" + PIPELINE.replace("[a]", "a  # one name"),
    ],
)
def test_yaml_as_people_save_it(fecli, write, text):
    write("p.yaml", text)
    assert fecli("run p.yaml", TABLE).out == SCALED


def test_scalars_mean_what_they_look_like(fecli, write):
    write("c.yaml", "method: minmax\ncolumns: [NO, 1e]\nseed: 010\nbom: no\n")
    assert fecli("scale --config c.yaml", TABLE).out == "a,b,NO,1e\n1,10,0,0\n3,30,1,1\n"


def test_numbers_in_yaml_are_read_by_the_type_of_their_option(fecli, write):
    write("c.yaml", "na: [010]\nprecision: 010\nddof: 0e-3\n")
    assert fecli("scale --config c.yaml", "a\n1\n10\n8\n3\n").cells["a"] == [
        "-1.0190493307",
        "",
        "1.358732441",
        "-0.3396831102",
    ]


def test_paths_are_relative_to_the_yaml_and_the_command_line_wins(fecli, write):
    Path("sub").mkdir()
    write("sub/t.csv", TABLE)
    write("other.csv", "a,b\n5,1\n7,2\n")
    write("sub/p.yaml", "input: t.csv\n" + PIPELINE)
    assert fecli("run sub/p.yaml").out == SCALED
    assert fecli("run sub/p.yaml other.csv").out == "a,b\n0,1\n1,2\n"


def test_a_stage_takes_its_own_part_of_a_pipeline_and_flags_win(fecli, write):
    write("p.yaml", "output: x.csv\ntarget: b\nsteps:\n- impute\n- scale: {ddof: 0, columns: a}\n")
    assert fecli("scale --config p.yaml", TABLE).cells["a"] == ["-1", "1"]
    assert fecli("scale --config p.yaml -m minmax", TABLE).out == SCALED
    assert not Path("x.csv").exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("targt: b\nsteps: []\n", "p.yaml line 1, 'targt': unknown key. Did you mean 'target'?"),
        ("steps:\n- scale: {ddf: 0}\n", "line 2, 'ddf': unknown key. Did you mean 'ddof'?"),
        ("steps:\n- scal\n", "line 2: there is no stage 'scal'. Did you mean 'scale'?"),
        ("steps:\n- scale: {ddof: [1]}\n", "line 2, 'ddof': it takes one value"),
        ("steps:\n- scale:\n  method: minmax\n", "Indent its options further"),
        ("na: {a: -1}\n", "line 1, 'na': it takes a list, not a mapping"),
        ("columns: [@number]\n", 'quote odd text, as in "@number"'),
        ("steps:\n- derive:\n    set: {r: a, r: b}\n", "line 3: the key 'r' repeats"),
        ("steps:\n- scale\n- scale\n", "fecli run"),
        ("target: a\nTarget: b\n", "line 2: the key 'target' repeats"),
        ("target:\n", "no value"),
        ("steps:\n\t- scale\n", "line 2"),
        ("", "is empty"),
        ("#" * (1 << 20) + "\n", "limit of 1 MB"),
        ("a: &a [*a]\n", "over the limit"),
        ("[" * 50 + "]" * 50, "over the limit"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)),
            "over the limit",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_bad_yaml_is_refused_before_data_is_read(fecli, write, text, words):
    write("p.yaml", text)
    assert words in fecli("scale gone.csv --config p.yaml", code=2).err


def test_choosing_columns(fecli):
    table = 'id,x1,x2,"x1,x2",x*,town\n1,1,2,3,4,a\n2,3,4,5,6,b\n'

    def chosen(flags):
        return list(fecli(f"scale {flags} --report report.json", table).step["columns"])

    assert chosen("") == ["x1", "x2", "x1,x2", "x*"]
    assert chosen("-c x1,x2") == ["x1,x2"]
    assert chosen("-c x2,X1") == ["x1", "x2"]
    assert chosen("-c 'x*'") == ["x*"]
    assert chosen("-c 'x[12]' -c id") == ["id", "x1", "x2"]
    assert chosen("-c @number -t x1 --exclude x2") == ["x1,x2", "x*"]
    skipped = fecli("scale -t x1 --report report.json", table).step["skipped"]
    assert skipped == {"id": "identifier", "x1": "target", "town": "text"}


@pytest.mark.parametrize("line", ["run p.yaml train.csv", "split train.csv"])
def test_a_part_never_replaces_the_input(fecli, write, line):
    write("p.yaml", "split: {test_size: 0.5}\n")
    path = write("train.csv", TABLE)
    assert "train.csv is an input" in fecli(f"{line} --into .", code=2).err
    assert path.read_text() == TABLE


def test_a_no_break_space_is_named_with_its_own_line(fecli, write):
    write("p.yaml", "seed: 1\ntarget:\xa0y\nsteps: [scale]\n")
    assert "line 2 has a no-break" in fecli("run p.yaml", code=2).err


def test_a_switch_is_turned_off_by_the_key_of_its_flag(fecli, write):
    write("p.yaml", "no-header: true\nsteps: [{scale: minmax}]\n")
    assert fecli("run p.yaml", "1\n3\n").cells == {"column_1": ["0", "1"]}
    assert fecli("scale --config p.yaml", "1\n3\n").cells == {"column_1": ["0", "1"]}
    for keys, words in (
        ("no_output: true", "not an on/off option"),
        ("header: 1\nno_header: 1", "opposite"),
    ):
        write("p.yaml", f"{keys}\nsteps: [scale]\n")
        assert words in fecli("run p.yaml", code=2).err


def test_the_report_flag_wins_over_a_file_that_wants_none(fecli, write):
    write("c.yaml", "no_report: true\n")
    assert fecli("scale --config c.yaml --report report.json", TABLE).report["input"]["rows"] == 2
