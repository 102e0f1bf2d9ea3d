import numpy as np

from benchmarks import shapes
from benchmarks.case import case


def same_statistics(ours, report, theirs):
    ours, theirs = ours.set_index("column"), theirs.set_index("column")
    return all(
        np.allclose(ours.loc[theirs.index, name], theirs[name], equal_nan=True)
        for name in ["missing", "distinct", "mean", "std", "min", "median", "max", "skew"]
    )


# As many cells as 125,000 standard rows make 500 rows of 5,000 columns.
@case(
    "profile", floor=3, table=shapes.wide, rows=125_000, agree=same_statistics, label="profile-wide"
)
@case("profile", floor=2, agree=same_statistics)
def profile_columns(frame):
    found = frame.describe(include="all").T.rename(columns={"50%": "median"})
    found["missing"] = len(frame) - found["count"]
    found["distinct"] = frame.nunique()
    found["skew"] = frame.skew(numeric_only=True)
    return found.reset_index(names="column")
