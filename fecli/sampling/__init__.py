"""Splitters: they return row positions and touch no cell."""

from fecli.options import Family, Setting, Settings, fields
from fecli.sampling.chronological import Time
from fecli.sampling.shuffled import Bootstrap, Holdout, KFold, ManyBootstraps
from fecli.sampling.splitter import Splitter

METHODS = Family[Splitter]("split", (Holdout, KFold, Bootstrap, Time))
RESAMPLING = Family[Splitter]("evaluate", (KFold, Holdout, ManyBootstraps, Time))


def build_splitter(family: Family[Splitter], settings: Settings, has_time: bool) -> Splitter:
    """The chosen splitter. With a time column the default one goes by time, not by chance."""
    shuffles = settings.keys() & (fields(*family.methods).keys() - fields(Time).keys())
    if not has_time or "method" in settings or shuffles:
        return family.build(settings)
    defaults = {"method": Setting(Time.tag())}
    if family.methods[0] is KFold and not settings.keys() & fields(Holdout).keys():
        defaults["folds"] = Setting(KFold().folds)
    return family.build({**defaults, **settings})
