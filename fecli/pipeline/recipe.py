"""All that a run learned, as versioned JSON. Loading it runs no code."""

import base64
import codecs
import math
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from fecli import stages
from fecli.data import ColumnFormat, Context, ReadOptions
from fecli.drift.reference import Reference
from fecli.errors import DataError, FecliError, quote
from fecli.stages.method import Learned, Nothing, Output, traced
from fecli.version import __version__

if TYPE_CHECKING:
    from fecli.models.predictor import Predictor
else:
    Predictor = Any  # `load` gives it its class, so that only a recipe with a model imports them

FORMAT = 2


class Step(msgspec.Struct, frozen=True):
    stage: str
    method: str
    options: dict[str, Any]
    learned: Any  # a Learned. Its class is looked up by tag, so only the stages in use are imported
    added: list[str] = []
    rewritten: list[str] = []

    def describe(self) -> dict[str, Any]:
        return {"stage": self.stage, "method": self.method, "options": self.options}


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    fecli: str = __version__
    reading: ReadOptions
    names: list[str]  # the training table's columns
    columns: dict[str, ColumnFormat]  # those of them that the steps or the model read
    context: Context
    steps: list[Step]
    model: Predictor | None = None
    baselines: dict[str, Reference] = {}
    score_baselines: list[Reference] = []  # of the training rows, and out of fold
    labels_are_text: bool = False  # in the DataFrame that it learned from, even if they read "1"
    displaced_target: str | None = None  # of the model that its clusters were saved over

    @property
    def target(self) -> str | None:
        return self.context.target.name if self.context.target else None

    @property
    def added(self) -> list[str]:
        return [name for step in self.steps for name in step.added]

    def needs(self, predict: bool) -> list[str]:
        """The columns without which it cannot be applied."""
        read = columns_read(self.steps, self.model if predict else None)
        return [name for name in self.columns if name in read and name != self.target]

    def keeping_rows(self) -> "Recipe":
        """Without the steps that would hold the whole input just to count the rows to drop."""
        steps = [
            msgspec.structs.replace(step, learned=Nothing())
            if step.learned.only_drops and step.learned.needs_all_rows()
            else step
            for step in self.steps
        ]
        return msgspec.structs.replace(self, steps=steps)

    def encode(self) -> bytes:
        body = msgspec.to_builtins(self, enc_hook=_encode_array)
        # JSON would hold null in its place, and the loss would show only on loading.
        if (keys := _find_unstorable(body)) is not None:
            raise DataError(
                f"the recipe cannot be saved: {quote('.'.join(keys), 200)} is not a finite "
                "number. Look for extreme values in the input."
            )
        text = msgspec.json.encode(body | {"checksum": _checksum(body)})
        return msgspec.json.format(text) + b"\n"

    @classmethod
    def load(cls, path: str) -> "Recipe":
        body = _read_json(path)
        if "command" in body:
            raise _wrong_file(f"{path} is a report, not a recipe")
        if not isinstance(body.get("format"), int):
            raise _wrong_file(f"{path} is not a recipe")
        if body["format"] > FORMAT:
            raise DataError(
                f"{path} has the newer recipe format {body['format']}, but fecli {__version__} "
                f"reads up to format {FORMAT}. Upgrade fecli."
            )
        if body.pop("checksum", None) != _checksum(body):
            raise _damaged(path, "it was edited or damaged after it was saved")
        try:
            recipe = msgspec.convert(body, cls, dec_hook=_decode_array)
            steps, model = list(map(_typed, recipe.steps)), _typed_model(recipe.model)
            return msgspec.structs.replace(recipe, steps=steps, model=model)
        except (ValueError, TypeError, KeyError, FecliError) as error:
            raise DataError(
                f"{path} holds what fecli {__version__} does not know ({error}). Use the version "
                f"that wrote the recipe, {body.get('fecli')}, or learn it again with --save."
            ) from None


def columns_read(steps: Sequence[Step], model: Predictor | None) -> set[str]:
    """The columns of the input, as opposed to those made on the way, that are read."""
    read = set(model.reads() if model else [])
    for step in reversed(steps):
        read = read.difference(step.added).union(step.learned.reads())
    return read


def columns_written(steps: Sequence[Step]) -> dict[str, Output]:
    """What the steps compute. Each column's sources are traced back to columns of the input."""
    return traced(step.learned.writes() for step in steps)


def learned_types(base: type[Learned] = Learned) -> Iterator[type[Learned]]:
    """The kinds of learned value in the stages that have been imported."""
    for kind in base.__subclasses__():
        yield kind
        yield from learned_types(kind)


def _read_json(path: str) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            # A data file given by mistake may be larger than memory.
            head = file.read(4096).removeprefix(codecs.BOM_UTF8).lstrip()
            if not head.startswith(b"{"):
                raise _wrong_file(f"{path} is not a recipe" if head else f"{path} is empty")
            return msgspec.json.decode(head + file.read(), type=dict[str, Any])
    except OSError as error:
        raise _wrong_file(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise _damaged(path, f"it is cut off or is not JSON ({error})") from None


def _typed(step: Step) -> Step:
    if step.stage not in stages.STAGES:
        raise KeyError(step.stage)
    stages.family(step.stage)
    kind = {each.__struct_config__.tag: each for each in learned_types()}[step.learned["type"]]
    learned = msgspec.convert(step.learned, kind, dec_hook=_decode_array)
    return msgspec.structs.replace(step, learned=learned)


def _typed_model(stored: Any) -> Predictor | None:
    if stored is None:
        return None
    from fecli.models import predictor

    return msgspec.convert(stored, predictor.Predictor, dec_hook=_decode_array)


def _wrong_file(problem: str) -> DataError:
    return DataError(f"{problem}. Give the file from --save, or the recipe.json from --into.")


def _damaged(path: str, reason: str) -> DataError:
    return DataError(f"{path} is not a usable recipe: {reason}. Learn it again with --save.")


def _checksum(body: dict[str, Any]) -> str:
    """It catches slips and edits, not forgery. White space does not count."""
    return f"{zlib.crc32(msgspec.json.encode(body)):08x}"


def _find_unstorable(value: Any) -> list[str] | None:
    """The keys that lead to the first NaN or infinity."""
    if isinstance(value, float):
        return None if math.isfinite(value) else []
    if isinstance(value, list | tuple) and not set(map(type, value)) <= {str, int}:
        value = dict(enumerate(value))
    for key, item in value.items() if isinstance(value, dict) else ():
        if (keys := _find_unstorable(item)) is not None:
            return [str(key), *keys]
    return None


def _encode_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value.dtype.hasobject:
        raise TypeError("an array of Python objects cannot be stored")
    return {"dtype": value.dtype.str, "shape": value.shape, "bytes": value.tobytes()}


def _decode_array(_: Any, stored: Any) -> Any:
    data = base64.b64decode(stored["bytes"], validate=True)
    return np.frombuffer(data, stored["dtype"]).reshape(stored["shape"])
