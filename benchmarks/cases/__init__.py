"""The jobs to time, each beside the script that a competent user would write."""

import importlib
import pkgutil

from benchmarks.case import CASES


def all_cases():
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return CASES
