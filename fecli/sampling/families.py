"""The splitters that a user can choose from, and the default among them."""

from fecli.options import Family, Setting, Settings, fields
from fecli.sampling.chronological import InOrder, Time
from fecli.sampling.shuffled import Bootstrap, Holdout, KFold, ManyBootstraps
from fecli.sampling.splitter import Splitter

METHODS = Family[Splitter]("split", (Holdout, KFold, Bootstrap, Time))
RESAMPLING = Family[Splitter]("evaluate", (KFold, Holdout, ManyBootstraps, Time))


def build_splitter(
    family: Family[Splitter], settings: Settings, has_time: bool, looks_back: bool = False
) -> Splitter:
    """The chosen splitter. With times, or steps that look back, the default one goes in order."""
    shuffles = settings.keys() & (fields(*family.methods).keys() - fields(Time).keys())
    if not (has_time or looks_back) or "method" in settings or shuffles:
        return family.build(settings)
    defaults = {"method": Setting(Time.tag())}
    if family.methods[0] is KFold and not settings.keys() & fields(Holdout).keys():
        defaults["folds"] = Setting(KFold().folds)
    by_time = family.build({**defaults, **settings})
    return by_time if has_time else InOrder(**by_time.as_dict())
