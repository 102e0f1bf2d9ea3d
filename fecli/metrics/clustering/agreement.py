"""How well clusters agree with known classes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import distinct_codes
from fecli.metrics.metric import SIGNED_UNIT, Metric, ratio


@dataclass(frozen=True)
class Overlap:
    """The cells of the table of clusters by classes that have rows, in order of cluster."""

    clusters: Ints
    classes: Ints
    counts: Floats
    beta: float

    @classmethod
    def of(cls, clusters: Ints, classes: Ints, copies: Floats | None, beta: float) -> "Overlap":
        width = float(classes.max()) + 1
        cells, codes = distinct_codes(clusters * width + classes)
        own, known = (distinct_codes(each)[1] for each in np.divmod(cells, width))
        return cls(own, known, np.bincount(codes, copies).astype(np.float64), beta)

    @cached_property
    def cluster_sizes(self) -> Floats:
        return np.bincount(self.clusters, self.counts).astype(np.float64)

    @cached_property
    def class_sizes(self) -> Floats:
        return np.bincount(self.classes, self.counts).astype(np.float64)

    @cached_property
    def pairs(self) -> tuple[int, int, int, int]:
        """Pairs of rows together in both, in a cluster, in a class, and all pairs."""
        sizes = (self.counts, self.cluster_sizes, self.class_sizes, self.counts.sum(keepdims=True))
        # Python's integers, as their products outgrow 64 bits.
        both, clustered, classed, total = (int(each @ (each - 1)) // 2 for each in sizes)
        return both, clustered, classed, total

    @cached_property
    def entropies(self) -> tuple[float, float, float]:
        """The clusters', the classes', and the information that they share."""
        clusters, classes = _entropy(self.cluster_sizes), _entropy(self.class_sizes)
        return clusters, classes, max(clusters + classes - _entropy(self.counts), 0)

    @cached_property
    def majorities(self) -> Ints:
        """Each cluster's largest cell; of equal ones, that of the smallest class."""
        order = np.lexsort((self.class_sizes[self.classes], -self.counts, self.clusters))
        return order[np.flatnonzero(np.diff(self.clusters, prepend=-1))]

    @cached_property
    def matched(self) -> float:
        """The rows that the best one-to-one match of clusters to classes gets right."""
        if np.bincount(self.classes[self.majorities]).max() == 1:
            return float(self.counts[self.majorities].sum())
        from scipy import sparse
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching

        # Each class has a spare column, so that it may go unmatched. A 0 would be no edge.
        table = sparse.coo_array((self.counts + 1, (self.classes, self.clusters)))
        table = sparse.hstack([table, sparse.eye_array(len(self.class_sizes))], format="csr")
        return float((table[min_weight_full_bipartite_matching(table, maximize=True)] - 1).sum())


def _entropy(counts: Floats) -> float:
    shares = counts / counts.sum()
    return -float(shares @ np.log(shares))


def _harmonic(first: float, second: float, weight: float) -> float:
    return (1 + weight) * first * second / (weight * first + second) if first or second else 0.0


def rand(overlap: Overlap) -> float:
    both, clustered, classed, total = overlap.pairs
    return ratio(total + 2 * both - clustered - classed, total, "there is one row only")


def adjusted_rand(overlap: Overlap) -> float:
    both, clustered, classed, total = overlap.pairs
    if both == clustered == classed:
        return 1.0
    chance = 2 * clustered * classed
    return (2 * both * total - chance) / ((clustered + classed) * total - chance)


def jaccard(overlap: Overlap) -> float:
    both, clustered, classed, _ = overlap.pairs
    return ratio(both, clustered + classed - both, "no two rows share a cluster or a class")


def pair_precision(overlap: Overlap) -> float:
    both, clustered, _, _ = overlap.pairs
    return ratio(both, clustered, "no two rows share a cluster")


def pair_recall(overlap: Overlap) -> float:
    both, _, classed, _ = overlap.pairs
    return ratio(both, classed, "no two rows share a class")


def pair_f1(overlap: Overlap) -> float:
    return 2 * jaccard(overlap) / (1 + jaccard(overlap))


def accuracy(overlap: Overlap) -> float:
    return overlap.matched / float(overlap.counts.sum())


def homogeneity(overlap: Overlap) -> float:
    _, classes, shared = overlap.entropies
    return shared / classes if classes else 1.0


def completeness(overlap: Overlap) -> float:
    clusters, _, shared = overlap.entropies
    return shared / clusters if clusters else 1.0


def v_measure(overlap: Overlap) -> float:
    return _harmonic(homogeneity(overlap), completeness(overlap), overlap.beta)


def nmi(overlap: Overlap) -> float:
    return _harmonic(homogeneity(overlap), completeness(overlap), 1)


def purity_homogeneity(overlap: Overlap) -> float:
    return float(np.mean(overlap.counts[overlap.majorities] / overlap.cluster_sizes))


def purity_completeness(overlap: Overlap) -> float:
    cells = overlap.majorities
    return float(np.mean(overlap.counts[cells] / overlap.class_sizes[overlap.classes[cells]]))


def purity_v_measure(overlap: Overlap) -> float:
    return _harmonic(purity_homogeneity(overlap), purity_completeness(overlap), overlap.beta**2)


METRICS: tuple[Metric[Overlap], ...] = (
    Metric("rand", rand, "higher"),
    Metric("adjusted_rand", adjusted_rand, "higher", SIGNED_UNIT),
    Metric("jaccard", jaccard, "higher"),
    Metric("jaccard_distance", lambda overlap: 1 - jaccard(overlap), "lower"),
    Metric("pair_precision", pair_precision, "higher"),
    Metric("pair_recall", pair_recall, "higher"),
    Metric("pair_f1", pair_f1, "higher"),
    Metric("accuracy", accuracy, "higher"),
    Metric("error_rate", lambda overlap: 1 - accuracy(overlap), "lower"),
    Metric("homogeneity", homogeneity, "higher"),
    Metric("completeness", completeness, "higher"),
    Metric("v_measure", v_measure, "higher"),
    Metric("nmi", nmi, "higher"),
    Metric("purity_homogeneity", purity_homogeneity, "higher"),
    Metric("purity_completeness", purity_completeness, "higher"),
    Metric("purity_v_measure", purity_v_measure, "higher"),
)
