from pathlib import Path

import pytest

from fecli.commands.common.checks import Check
from fecli.errors import UsageError

INPUT = {"input": {"rows": 100, "columns": 3}, "warnings": ["one"]}
APPLIED = INPUT | {
    "output": {"columns": 5},
    "steps": [{"dropped": 10, "columns": {"town": {"unseen": 40, "filled": 2}}}],
    "drift": {
        "Bytes [in]": {"psi": 0.05, "missing": 0.2, "unseen": 0.0},
        "town": {"psi": 0.3, "missing": 0.0, "unseen": 0.4},
    },
}
SCORED = INPUT | {
    "output": {"rows": 7, "columns": 5},
    "metrics": {"f1": 0.8999999999, "recall": 0.8, "auc": None},
    "undefined": {"auc": "there is one class"},
    "per_class": {"dos": {"recall": 0.5}, "normal": {"recall": 1.0}},
}
PROFILED = INPUT | {
    "repeated_rows": 0,
    "columns": {"a": {"missing": 5, "missing_share": 0.05, "min": 1}, "b": {"min": -2}},
}


@pytest.mark.parametrize(
    ("report", "text", "wanted"),
    [
        (APPLIED, "psi<=0.3", None),
        (APPLIED, " PSI <= .25 ", "psi is 0.3 for 'town'"),
        (APPLIED, "psi>0.25", None),
        (APPLIED, "psi[bytes [in]]<=1e-1", None),
        (APPLIED, "psi[twon]<=1", "Did you mean 'town'?"),
        (APPLIED, "pis<=1", "Did you mean 'psi'?"),
        (APPLIED, "missing<10%", "missing is 0.2 for 'Bytes [in]'"),
        (APPLIED, "unseen<=0.5", None),
        (APPLIED, "filled[town]==2", None),
        (APPLIED, "rows>=100", "rows is 90"),
        (APPLIED, "columns=5", None),
        (APPLIED, "dropped!=10", "dropped is 10"),
        (APPLIED, "warnings==0", "warnings is 1"),
        (SCORED, "rows==100", None),
        (SCORED, "recall>=0.8", None),
        (SCORED, "recall[dos]>=0.8", "recall is 0.5 for 'dos'"),
        (SCORED, "f1>=0.9", "f1 is 0.8999999999"),
        (SCORED, "f1[dos]>=0.9", "Leave out the brackets"),
        (SCORED, "auc>=0", "could not be computed: there is one class."),
        (PROFILED, "missing<=0.1", None),
        (PROFILED, "min>=0", "min is -2 for 'b'"),
        (PROFILED, "repeated-rows==0", None),
    ],
)
def test_forms(report, text, wanted):
    failure = Check.parse(text, "--require").failure(report)
    assert failure is None if wanted is None else wanted in failure


@pytest.mark.parametrize("text", ["auc", "auc>=", ">=1", "auc=>1", "auc>=nan", "auc>=1.2.3", ""])
def test_what_is_no_check(text):
    with pytest.raises(UsageError, match="--warn"):
        Check.parse(text, "--warn")


@pytest.mark.parametrize("outputs", ["", "-o out.csv --save r.json"])
def test_a_failed_requirement_writes_the_report_alone(fecli, outputs):
    result = fecli(f"scale {outputs} --report report.json --require 'rows>=3'", "a\n1\n2\n", 3)
    assert result.out == ""
    assert "rows is 2" in result.err
    assert [path.name for path in Path().iterdir()] == ["report.json"]


def test_a_warning_stops_nothing(fecli):
    result = fecli("scale --report report.json --warn 'rows>=3' --require 'rows==2'", "a\n1\n2\n")
    assert len(result.rows) == 3
    assert "rows is 2" in result.err
    assert "rows is 2" in result.report["warnings"][0]
