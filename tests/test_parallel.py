import subprocess
import sys

SCRIPT = """
import multiprocessing, numpy as np, pandas as pd, fecli

rows = np.random.default_rng(0).normal(size=(25_000, 3))
frame = pd.DataFrame(rows, columns=["a", "b", "c"])

def total():
    return fecli.Pipeline(["scale"]).fit_transform(frame).abs().sum().sum()

before = total()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(total).get(30) == before
"""


def test_the_api_works_after_fork():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True, timeout=90)
