import os
import subprocess
import sys
import threading

import pytest

from fecli import commands, stages
from fecli.cli import bars
from fecli.options import fields, flag

ODD = "<b>$x_{$[/red]"
TABLE = {ODD: [1, 2, 4], "\x1b[2Jb": [3, 1, 2]}


def on_terminal(line, **variables):
    """What a command shows on a terminal of 80 columns, which is also its standard input."""
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    plain = {key: value for key, value in os.environ.items() if "COLOR" not in key}
    plain |= {"TERM": "xterm", "COLUMNS": "80"} | variables
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    shown = b""
    with subprocess.Popen([sys.executable, "-m", "fecli", *line.split()], env=plain, **streams):
        os.close(terminal)
        try:
            while block := os.read(screen, 4096):
                shown += block
        except OSError:
            pass
        finally:
            os.close(screen)
    return shown.decode()


@pytest.mark.parametrize("name", commands.COMMANDS)
def test_help_has_every_flag_and_method_and_an_example(fecli, name):
    command, text = commands.load(name), fecli([name, "--help"]).out
    methods = command.family.methods if command.family else ()
    assert all(flag(key) in text for key in fields(*methods, *command.groups))
    assert all(f"\n  {method.tag()} " in text for method in methods)
    assert f"Example:\n  fecli {name} " in text


def test_help_on_one_method(fecli):
    text = " ".join(fecli("impute --help -m knn").out.split())
    knn = next(method for method in stages.family("impute").methods if method.tag() == "knn")
    assert " ".join(knn.help().split()) in text
    assert "--neighbors N" in text
    assert "--max-gap" not in text


@pytest.mark.parametrize(
    ("line", "offer"),
    [
        ("imput", "Did you mean 'impute'?"),
        ("pca", "Did you mean fecli reduce -m pca?"),
        ("scale --colums a", "--columns"),
        ("scale -m zscor", "Did you mean 'zscore'?"),
        ("scale -m log", "Did you mean fecli transform -m log?"),
        ("evaluate -m logistic", "Did you mean --model logistic?"),
        ("outliers -m clip", "Did you mean --action clip?"),
        ("scale -t a -t b", "--target takes one value"),
    ],
)
def test_mistakes_get_an_offer(fecli, line, offer):
    assert offer in fecli(line, code=2).err


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        ("fecli sc", ["plain,scale"]),
        ("fecli scale -m z", ["plain,zscore"]),
        ("fecli scale --dd", ["plain,--ddof"]),
        ("fecli report --chart ro", ["plain,roc"]),
        ("fecli scale -o fi", ["file,fi"]),
        ("fecli scale fi", ["file,fi"]),
    ],
)
def test_completion(fecli, monkeypatch, typed, offers):
    monkeypatch.setenv("_FECLI_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
    assert fecli("").out.split() == offers


def test_summary_is_asked_for_and_keeps_text_as_text(fecli):
    assert fecli("scale", TABLE).err == ""
    summary = fecli("scale -v", TABLE).err
    assert ODD in summary
    assert "\\x1b[2Jb" in summary
    assert "\x1b" not in summary + fecli(["scale", "\x1b[2J.csv"], code=1).err


def test_summary_says_categories_where_the_report_has_levels(fecli):
    result = fecli("encode -v --report report.json", {"levels": list("abab")})
    assert result.report["steps"][0]["columns"]["levels"]["levels"] == ["a", "b"]
    assert "column  categories" in result.err
    assert "levels  a, b" in result.err


def test_summary_has_the_confusion_matrix(fecli):
    table = {"y": list("aaabb"), "p": list("aabbb")}
    lines = fecli("evaluate -t y --prediction p -v", table).err.splitlines()
    rows = {words[0]: words[1:] for line in lines if (words := line.split())}
    assert dict(zip(rows["true"][2:], rows["a"], strict=True)) == {"a": "2", "b": "1"}


def test_a_terminal_gets_a_table_that_fits(fecli, write):
    write("t.csv", TABLE)
    coloured, plain = on_terminal("profile t.csv"), on_terminal("profile t.csv", NO_COLOR="1")
    assert ODD in plain
    assert "column,kind" not in plain
    assert "\x1b[36m" in coloured
    assert "\x1b[36m" not in plain


@pytest.mark.parametrize("command", ["scale", "report"])
def test_no_input_on_a_terminal_is_an_error(command):
    assert on_terminal(command).startswith("fecli: ")


def test_a_long_loop_gets_a_bar_with_the_time_left(monkeypatch):
    class Screen:
        def __init__(self):
            self.has_bar = threading.Event()

        def write(self, text):
            if "Folds" in text and "25%" in text and "left" in text:
                self.has_bar.set()

        def flush(self):
            pass

        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    monkeypatch.setattr(bars, "PATIENCE", 0)
    watcher = bars.Bars()
    with watcher.open("Folds", 4) as advance:
        advance(1)
        assert screen.has_bar.wait(60)
    watcher.close()


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"numpy", "pyarrow", "msgspec", "rich"}),
        ("profile t.csv", {"matplotlib", "jinja2", "rich", "pandas"}),
        ("scale t.csv", {"matplotlib", "jinja2", "rich"}),
        ("run p.yaml --into out", {"matplotlib", "rich"}),
    ],
)
def test_what_is_not_drawn_is_not_imported(fecli, write, line, unwanted):
    write("t.csv", TABLE)
    write("p.yaml", "input: t.csv\nsteps: [impute, scale]")
    command = [sys.executable, "-X", "importtime", "-m", "fecli", *line.split()]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {row.rpartition("|")[2].strip() for row in trace.splitlines()} & unwanted


def test_a_shortened_flag_is_offered_in_full(fecli):
    assert "--prediction" in fecli("evaluate --pred p", code=2).err


@pytest.mark.parametrize(
    ("rest", "code", "said"),
    [("-o out.csv <&- >&- 2>&-", 0, ""), (">&-", 1, "standard output"), ("-c gone 2>&-", 2, "")],
)
def test_closed_streams(write, rest, code, said):
    path = write("t.csv", "a\n1\n2\n3\n")
    line = f'"$0" -m fecli scale t.csv {rest}'
    done = subprocess.run(
        ["sh", "-c", line, sys.executable], cwd=path.parent, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (code, "")
    assert said in done.stderr
    assert path.with_name("out.csv").exists() == (code == 0)


def test_a_flag_before_the_command_is_told_where_to_go(fecli):
    assert "Put it after the command" in fecli("-q scale", code=2).err
