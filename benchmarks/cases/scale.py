from benchmarks.case import case


@case("scale -m zscore --ddof 0 -t target", floor=10)
def scale_zscore(frame):
    from sklearn.preprocessing import StandardScaler

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = StandardScaler().fit_transform(frame[numbers])
    return frame
