import numpy as np
import pandas as pd

from benchmarks.case import SIMPLE, case


def alike(column, tolerance=1e-3):
    """Random splits agree in their parts' sizes and target shares, not row by row."""

    def agree(ours, report, theirs):
        first, second = (
            each.groupby(column).target.agg(["size", "mean"]) for each in (ours, theirs)
        )
        return np.allclose(first, second, rtol=tolerance)

    return agree


@case("split -t target", floor=10, agree=alike("split"))
def split_holdout(frame):
    from sklearn.model_selection import train_test_split

    _, test = train_test_split(frame.index, test_size=0.2, stratify=frame.target, random_state=0)
    frame["split"] = "train"
    frame.loc[test, "split"] = "test"
    return frame


@case("split -t target --group c3", floor=10, agree=alike("split", 0.06))
def split_groups(frame):
    from sklearn.model_selection import GroupShuffleSplit

    _, test = next(
        GroupShuffleSplit(1, test_size=0.2, random_state=0).split(frame, groups=frame.c3)
    )
    frame["split"] = "train"
    frame.loc[test, "split"] = "test"
    return frame


@case("split --key id", floor=SIMPLE, agree=alike("split", 0.06))
def split_key(frame):

    frame["split"] = np.where(pd.util.hash_array(frame.id.to_numpy()) % 5, "train", "test")
    return frame


@case("split -m kfold -t target", floor=10, agree=alike("fold"))
def split_kfold(frame):
    from sklearn.model_selection import StratifiedKFold

    frame["fold"] = 0
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(frame, frame.target)
    for number, (_, test) in enumerate(folds, 1):
        frame.loc[test, "fold"] = number
    return frame


@case("split -m bootstrap -t target", floor=10, agree=alike("split", 0.03))
def split_bootstrap(frame):
    from sklearn.utils import resample

    train = resample(frame, stratify=frame.target, random_state=0)
    return pd.concat([train.assign(split="train"), frame.drop(train.index).assign(split="test")])


@case("split -m time --time id", floor=SIMPLE)
def split_time(frame):

    frame["split"] = np.where(frame.id > frame.id.quantile(0.8), "test", "train")
    return frame
