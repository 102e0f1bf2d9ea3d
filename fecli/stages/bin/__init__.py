"""Cut numbers into bins."""

from fecli.options import Family
from fecli.stages.bin.supervised import ChiMerge, Entropy, Mdlp, Monotonic
from fecli.stages.bin.unsupervised import Custom, Frequency, KMeans, Threshold, Width
from fecli.stages.method import Method

METHODS = Family[Method](
    "bin", (Frequency, Width, Custom, KMeans, Threshold, ChiMerge, Entropy, Mdlp, Monotonic)
)
