"""The table of docs/benchmarks.md: the latest row of each case at each size."""

from pathlib import Path

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
INTRODUCTION = """# Benchmarks

`make bench ARGS='--save'` writes this table, and [performance.md](performance.md) gives the method.
A ratio under its target is in bold. MB is the peak memory.
"""
HEAD = (
    "| case | rows | fecli s | cpu s | MB | peer s | peer MB | ratio | target | answers |\n"
    "| --- |" + " ---: |" * 8 + " --- |"
)


def save(line):
    old = PAGE.read_text().partition(HEAD)[2].strip().splitlines() if PAGE.exists() else []
    rows = {tuple(row.split("|")[1:3]): row for row in [*old, line]}
    PAGE.write_text("\n".join([INTRODUCTION, HEAD, *sorted(rows.values())]) + "\n")
