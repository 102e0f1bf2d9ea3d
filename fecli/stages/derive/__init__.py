"""Add columns from formulas, dates, text, groups or windows."""

from fecli.options import Family
from fecli.stages.derive.date import Date
from fecli.stages.derive.formula import Formula
from fecli.stages.derive.group import Group
from fecli.stages.derive.text import Text
from fecli.stages.derive.window import Window
from fecli.stages.method import Method

METHODS = Family[Method]("derive", (Formula, Date, Text, Group, Window), has_default=False)
