"""A pipeline reads and writes once, so eight steps should take under twice the time of one."""

from benchmarks.case import case

EIGHT_STEPS = """target: target
steps:
  - impute: {method: median, columns: ["x*"]}
  - outliers: {method: iqr, action: clip, columns: [x0, x1]}
  - derive: {method: formula, set: ["ratio = x4 / x5"]}
  - transform: {method: log, columns: [x9]}
  - bin: {method: frequency, columns: [x6]}
  - encode: {method: onehot, columns: [c0]}
  - scale: {method: zscore, columns: ["x*", "n*"]}
  - select: {method: drop, columns: [c3]}
"""


def same_scaling(ours, report, theirs):
    return ours.n0.equals(theirs.n0) and len(report["steps"]) == 8


@case("run p.yaml", floor=0.5, agree=same_scaling, files={"p.yaml": EIGHT_STEPS})
def run_eight_steps(path):
    import runpy
    import sys

    sys.argv = ["fecli", "scale", path, "-t", "target", "-o", "peer.csv"]
    runpy.run_module("fecli", run_name="__main__")
