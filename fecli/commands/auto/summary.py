"""The report's `search`."""

from fecli.commands.auto.modelling import Judge, Model
from fecli.pipeline.report import Json
from fecli.stages.derive.discovery.search import Search


def describe_search(search: Search, model: Model, judge: Judge) -> Json:
    """All its scores are out of fold, in the rows that made the choices."""
    bench = search.bench
    path: list[Json] = [{"stage": "baseline", "score": judge.score(bench, bench.prior)}]
    path += [
        {"stage": family, "score": judge.score(bench, outputs), "tried": tried, "kept": kept}
        for family, tried, kept, outputs in search.stages
    ]
    path.append({"stage": model.name, "score": model.tried[model.name]})
    features = [
        {"feature": ", ".join(each.columns)}
        | {"family": each.family, "definition": each.definition, "gain": each.gain}
        for each in sorted(search.features, key=lambda each: -each.gain)
    ]
    return {
        "rows": len(bench.batch),
        "folds": len(bench.folds),
        "metric": judge.metric.name,
        "best": int(judge.metric.better == "higher"),  # what a perfect model would score
        "path": path,
        "features": features,
        "models": model.tried,
    }
