"""The share of a job that more cores cannot shorten: python -m benchmarks.serial [CASE ...]

It compares the clock on one core and on all, by Amdahl's law. So it counts start-up, the main
thread and whatever holds the GIL. It needs Linux, several cores and an idle machine.
"""

import os
import sys

from benchmarks.cases import all_cases
from benchmarks.timing import time_cases

NAMES = sys.argv[1:] or ["scale-zscore", "impute-median", "run-eight-steps", "model-logistic"]
CORES = sorted(os.sched_getaffinity(0))[:8]


def seconds(case, cores):
    os.sched_setaffinity(0, cores)  # the commands inherit it
    [(ours, _, _)] = time_cases([case], 1, 1, 3, 0)
    return ours.seconds


print(f"| case | s on 1 core | s on {len(CORES)} | serial share |\n|" + " --- |" * 4)
for case in (case for case in all_cases() if case.name in NAMES):
    alone, together = seconds(case, CORES[:1]), seconds(case, CORES)
    share = (len(CORES) * together / alone - 1) / (len(CORES) - 1)
    print(f"| {case.name} | {alone:.2f} | {together:.2f} | {share:.0%} |", flush=True)
