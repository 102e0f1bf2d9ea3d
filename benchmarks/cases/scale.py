import numpy as np

from benchmarks.case import case


@case("scale -m zscore --ddof 0 -t target", floor=10)
def scale_zscore(frame):
    from sklearn.preprocessing import StandardScaler

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = StandardScaler().fit_transform(frame[numbers])
    return frame


@case("scale -m minmax -t target", floor=10)
def scale_minmax(frame):
    from sklearn.preprocessing import MinMaxScaler

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = MinMaxScaler().fit_transform(frame[numbers])
    return frame


@case("scale -m robust -t target", floor=10)
def scale_robust(frame):
    from sklearn.preprocessing import RobustScaler

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = RobustScaler().fit_transform(frame[numbers])
    return frame


@case("scale -m logmax -t target", floor=10)
def scale_logmax(frame):
    numbers = frame.filter(regex="^[xn]")
    logs = np.log10(numbers + (numbers.min() == 0))
    frame[numbers.columns] = logs / logs.max()
    return frame


@case("scale -m arctan -t target", floor=10)
def scale_arctan(frame):
    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = 2 / np.pi * np.arctan(frame[numbers])
    return frame
