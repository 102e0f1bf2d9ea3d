"""The Python API on a DataFrame, where neither side reads or writes a file."""

from benchmarks.case import case


@case("[{'scale': {'ddof': 0}}], target='target'", floor=2, python=True)
def python_scale(frame):
    from sklearn.preprocessing import StandardScaler

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = StandardScaler().fit_transform(frame[numbers])
    return frame


@case("[{'impute': {'method': 'median', 'columns': '@number'}}]", floor=2, python=True)
def python_impute(frame):
    from sklearn.impute import SimpleImputer

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = SimpleImputer(strategy="median").fit_transform(frame[numbers])
    return frame


@case("[{'encode': {'columns': ['c0', 'c1']}}], target='target'", floor=2, python=True)
def python_onehot(frame):
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(sparse_output=False, dtype="int8").set_output(transform="pandas")
    return frame.drop(columns=["c0", "c1"]).join(encoder.fit_transform(frame[["c0", "c1"]]))
