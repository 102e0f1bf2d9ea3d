"""The checks of `--require` and `--warn`, such as `auc>=0.9`, made on the report."""

import operator
import re
from dataclasses import dataclass

from fecli.errors import UsageError, quote
from fecli.pipeline.report import Report

_TESTS = {">=": operator.ge, "<=": operator.le, "==": operator.eq, "!=": operator.ne}
_TESTS |= {">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"\s*(\w+)\s*(?:\[(.+)\])?\s*(>=|<=|==|!=|>|<)\s*([-+]?[\d.]+(?:e[-+]?\d+)?)\s*")


@dataclass(frozen=True)
class Check:
    text: str
    name: str
    column: str | None
    test: str
    bound: float

    @classmethod
    def parse(cls, text: str, flag: str) -> "Check":
        try:
            if found := _FORM.fullmatch(text):
                return cls(text.strip(), found[1].lower(), found[2], found[3], float(found[4]))
        except ValueError:
            pass
        raise UsageError(f"{flag}: {quote(text)} is not a check. Write it like 'auc>=0.9'.")

    def failure(self, report: Report) -> str | None:
        """Why the report does not pass, if it does not."""
        figures = {"rows": report["input"]["rows"], "warnings": len(report["warnings"])}
        value = (figures | report.get("metrics", {})).get(self.name)
        if value is None:
            return f"the check {quote(self.text)} could not be computed."
        if _TESTS[self.test](value, self.bound):
            return None
        return f"the check {quote(self.text)} failed: {self.name} is {value:.6g}."
