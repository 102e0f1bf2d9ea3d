"""However a run ends, old files survive and nothing temporary is left."""

import os
import resource
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from fecli.io.atomic import AtomicFiles

SMALL, SCALED = b"a\n1\n2\n3\n", b"a\n-1\n0\n1\n"
LARGE = b"a,b\n" + b"1,2\n3,5\n" * 100_000


@pytest.fixture
def start(tmp_path, write):
    """Starts fecli in a folder that holds in.csv and an old out.csv."""
    write("in.csv", LARGE)
    write("out.csv", b"old")
    started = []

    def popen(line, env=None, **more):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-m", "fecli", *line.split()]
        environment = os.environ | (env or {})
        started.append(subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes | more))
        return started[-1]

    yield popen
    for process in started:
        with process:
            process.kill()


def assert_untouched(folder):
    assert sorted(path.name for path in folder.iterdir()) == ["in.csv", "out.csv"]
    assert (folder / "out.csv").read_bytes() == b"old"


def wait_for_drafts(folder, count):
    deadline = time.monotonic() + 60
    while len(list(folder.glob(".*.tmp"))) < count:
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("sent", [b"", LARGE * 4], ids=["waiting", "midway"])
@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)]
)
def test_a_signal(start, tmp_path, number, code, sent):
    # A shell that starts tests in the background has them ignore Ctrl-C.
    process = start(
        "scale -o out.csv --save recipe.json",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for_drafts(tmp_path, 3)
    process.stdin.write(sent)
    process.stdin.flush()
    process.send_signal(number)
    assert (process.wait(20), process.stderr.read()) == (code, b"")
    assert_untouched(tmp_path)


def test_a_signal_while_the_reader_of_the_output_stalls(start, tmp_path):
    process = start("scale in.csv --report out.csv")
    process.stdout.read(100)
    process.terminate()
    assert (process.wait(20), process.stderr.read()) == (143, b"")
    assert_untouched(tmp_path)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe(start, tmp_path, unbuffered):
    process = start("scale in.csv --report out.csv", {"PYTHONUNBUFFERED": unbuffered})
    process.stdout.readline()
    process.stdout.close()
    assert (process.wait(20), process.stderr.read()) == (141, b"")
    assert_untouched(tmp_path)


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_a_full_disk(start, write, tmp_path, output):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    write("in.csv", {"a": range(50_000)})
    process = start(f"scale in.csv -o {output}", preexec_fn=limit)
    assert process.wait(20) == 1
    assert process.stderr.read().decode() == f"fecli: {output} cannot be written: File too large.\n"
    assert_untouched(tmp_path)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_a_full_standard_output(start):
    with Path("/dev/full").open("wb") as full:
        process = start("scale", stdout=full)
    _, error = process.communicate(SMALL)
    assert process.returncode == 1
    assert error == b"fecli: standard output cannot be written: No space left on device.\n"


def test_two_runs_on_one_output(start, tmp_path):
    first, second = start("scale -o out.csv"), start("scale -m minmax -o out.csv")
    wait_for_drafts(tmp_path, 4)
    for process in (second, first):
        assert process.communicate(SMALL) == (b"", b"")
    assert (tmp_path / "out.csv").read_bytes() == SCALED
    assert not list(tmp_path.glob(".*"))


def test_fifos(start, tmp_path):
    for name in ("from", "to"):
        os.mkfifo(tmp_path / name)
    process = start("scale from -o to")
    with (tmp_path / "to").open("rb") as output:
        (tmp_path / "from").write_bytes(SMALL)
        assert output.read() == SCALED
    assert process.wait(20) == 0
    assert (tmp_path / "to").is_fifo()


def test_an_ascii_locale(start, write):
    write("größe.csv", "größe,b\n1,é\n2,ü\n3,企\n")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    out, error = start("scale größe.csv -c größe", ascii_only).communicate()
    assert (out.decode(), error) == ("größe,b\n-1,é\n0,ü\n1,企\n", b"")


def test_a_path_that_cannot_be_written(fecli, tmp_path):
    (tmp_path / "folder").mkdir()
    assert "folder does not exist" in fecli("scale -o no/x.csv", SMALL, 1).err
    assert "it is a folder" in fecli("scale -o folder", SMALL, 1).err
    assert "cannot be written" in fecli("scale -o new/", SMALL, 1).err
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_folder_without_permission(fecli, tmp_path):
    (tmp_path / "locked").mkdir(0o500)
    assert "Permission denied" in fecli("scale -o locked/x.csv", SMALL, 1).err


def test_the_output_may_be_the_input(fecli, write, any_size):
    path = write("x.csv", SMALL)
    fecli("scale x.csv -o x.csv")
    assert path.read_bytes() == SCALED


def test_bad_data_leaves_the_old_file(fecli, write, tmp_path):
    write("in.csv", LARGE + b"ragged\n")
    write("out.csv", b"old")
    fecli("scale in.csv -o out.csv", code=1)
    assert_untouched(tmp_path)


def test_symlinks_and_modes(fecli, write, tmp_path):
    real = write("real.csv", b"old")
    real.chmod(0o640)
    (tmp_path / "link.csv").symlink_to("real.csv")
    fecli("scale -o link.csv", SMALL)
    assert (tmp_path / "link.csv").is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (SCALED, 0o640)
    fecli("scale -o new.csv", SMALL)
    assert (tmp_path / "new.csv").stat().st_mode == write("plain", b"").stat().st_mode


def test_dev_null(fecli, tmp_path):
    fecli("scale -o /dev/null --save /dev/null", SMALL)
    assert Path("/dev/null").is_char_device()
    assert not list(tmp_path.iterdir())


def test_a_folder_made_for_nothing_is_removed(tmp_path):
    with AtomicFiles() as files:
        files.open(str(files.folder(str(tmp_path / "a/b")) / "x.csv"))
    assert not list(tmp_path.iterdir())


def test_nohup_is_respected(start, tmp_path):
    process = start(
        "scale -o out.csv", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    )
    wait_for_drafts(tmp_path, 2)
    process.send_signal(signal.SIGHUP)
    process.communicate(SMALL, 20)
    assert (tmp_path / "out.csv").read_bytes() == SCALED


@pytest.mark.parametrize("output", ["/dev/stdout", "link"])
def test_a_log_behind_a_descriptor_is_appended_to(start, write, tmp_path, output):
    (tmp_path / "link").symlink_to("/dev/stdout")
    with write("out", b"old\n").open("ab") as out, write("err", b"old\n").open("ab") as err:
        process = start(f"scale -o {output} --report /dev/stderr", stdout=out, stderr=err)
        process.communicate(SMALL, 20)
    assert (tmp_path / "out").read_bytes() == b"old\n" + SCALED
    assert (tmp_path / "err").read_bytes().startswith(b"old\n{")


def test_runs_at_once_leave_one_set(tmp_path, monkeypatch):
    replace = Path.replace
    paths = [tmp_path / name for name in ("table", "recipe", "report")]

    def publish(run):
        with AtomicFiles() as files:
            # In opposite orders, each run would be the last for one file.
            for path in paths[:: 1 if run % 2 else -1]:
                files.open(str(path)).write(b"%d" % run)
            files.publish()

    monkeypatch.setattr(Path, "replace", lambda *both: (time.sleep(0.02), replace(*both)))
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(publish, range(3)))
    assert len({path.read_bytes() for path in paths}) == 1


@pytest.mark.parametrize(
    "line", ["scale", "scale in.csv -o x.parquet", "scale in.csv --require rows>=1"]
)
def test_a_full_temporary_folder_is_named(fecli, write, monkeypatch, line):
    write("in.csv", SMALL)
    monkeypatch.setattr("fecli.io.spool._IN_MEMORY", 1)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: Path("/dev/full").open("r+b"))  # noqa: SIM115
    assert "TMPDIR" in fecli(line, SMALL, code=1).err


def test_charts_without_a_home(start, fecli, samples, tmp_path):
    fecli("evaluate flows.csv -t attack --model logistic --report r.json")
    (scratch := tmp_path / "scratch").mkdir()
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], "/dev/null/home")
    process = start(
        "report r.json --chart roc -o r.png -q",
        homes | {"MPLCONFIGDIR": "", "TMPDIR": str(scratch)},
    )
    assert (process.communicate(timeout=60), process.returncode) == ((b"", b""), 0)
    assert not list(scratch.iterdir())
