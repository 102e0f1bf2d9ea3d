"""The docs' examples run, their links lead somewhere, and what is generated is fresh."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import orjson
import pytest
import yaml

from benchmarks.cases import all_cases
from fecli.commands.methods import families

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NUMBER = re.compile(r"\d+(?:\.\d+)?")
RUNNERS = {
    "sh": (["bash", "-eo", "pipefail"], r"printf '\f'"),
    "python": ([sys.executable], r"print(end='\f')"),
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def examples(page, language):
    """Each block of the language, with the output that is shown directly under it, if any."""
    pattern = rf"^```{language}\n(.*?)^```\n(?:```text\n(.*?)^```)?"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.M | re.S)


def assert_shown(printed, shown):
    """The words must be the same and the numbers near. `...` stands for the remaining lines."""
    shown, cut, _ = shown.partition("...\n")
    if cut:
        printed = "".join(printed.splitlines(keepends=True)[: shown.count("\n")])
    assert NUMBER.sub("#", printed) == NUMBER.sub("#", shown)
    got, wanted = ([float(each) for each in NUMBER.findall(text)] for text in (printed, shown))
    assert got == pytest.approx(wanted, rel=0.1)


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, each) for page in PAGES for each in RUNNERS if blocks(page, each)],
    ids=lambda value: getattr(value, "name", value),
)
def test_examples_run_and_print_what_is_shown(page, language, tmp_path):
    shutil.copytree(ROOT / "sample_data", tmp_path, dirs_exist_ok=True)
    for folder in ("configs", "sample_data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    runner, print_form_feed = RUNNERS[language]
    codes, outputs = zip(*examples(page, language), strict=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [*runner, "-c", f"{print_form_feed}\n".join(codes)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:]
    for printed, shown in zip(done.stdout.split("\f"), outputs, strict=True):
        if shown:
            assert_shown(printed, shown)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r'(?:\]\(|src=")([\w./-]*)#?([\w-]*)[)"]', text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_generated_pages_are_fresh():
    for path, text in runpy.run_path(str(ROOT / "docs/generate.py"))["generated"]().items():
        assert path.read_text(encoding="utf-8") == text, "run: make docs"


def test_the_schema_accepts_good_pipelines_and_refuses_slips(fecli):
    validator = jsonschema.Draft202012Validator(orjson.loads(fecli("methods --schema").out))
    validator.check_schema(validator.schema)
    texts = [path.read_text(encoding="utf-8") for path in ROOT.glob("configs/*.yaml")]
    for text in texts + blocks(ROOT / "docs/pipelines.md", "yaml"):
        validator.validate(yaml.safe_load(text))
    for step in ({"scal": {}}, {"scale": {"ddof": 2}}, {"scale": {"method": "minmax", "ddof": 0}}):
        assert not validator.is_valid({"steps": [step]})


def test_every_method_is_listed_and_has_a_benchmark(fecli):
    declared = [(name, m.tag()) for name, family in families().items() for m in family.methods]
    assert [tuple(row[:2]) for row in fecli("methods").rows[1:]] == declared
    names = [f"{case.name}-" for case in all_cases()]
    timed = [any(name.startswith(f"{stage}-{tag}-") for name in names) for stage, tag in declared]
    assert [method for method, is_timed in zip(declared, timed, strict=True) if not is_timed] == []
