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


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    ("page", "language"),
    [(page, each) for page in PAGES for each in ("sh", "python") if blocks(page, each)],
    ids=lambda value: getattr(value, "name", value),
)
def test_examples_run(page, language, samples, tmp_path):
    for folder in ("configs", "sample_data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    runner = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [*runner, "-c", "\n".join(blocks(page, language))],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\(([\w./-]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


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
