"""All that a run learned, as versioned JSON. Loading it runs no code."""

import base64
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from fecli import __version__, stages
from fecli.errors import DataError
from fecli.models.predictor import Predictor
from fecli.stages.method import Learned
from fecli.table.cells import ColumnFormat
from fecli.table.context import Context
from fecli.table.options import ReadOptions

FORMAT = 1


class Step(msgspec.Struct, frozen=True):
    stage: str
    method: str
    options: dict[str, Any]
    learned: Any  # a Learned. Its class is looked up by tag, so only the stages in use are imported


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    fecli: str = __version__
    reading: ReadOptions
    names: list[str]  # the training table's columns
    columns: dict[str, ColumnFormat]  # those of them that are read; only the target may be absent
    context: Context
    steps: list[Step]
    model: Predictor | None = None

    def encode(self) -> bytes:
        body = msgspec.json.decode(msgspec.json.encode(self, enc_hook=_encode_array))
        return (
            msgspec.json.format(msgspec.json.encode(body | {"checksum": _checksum(body)})) + b"\n"
        )

    @classmethod
    def load(cls, path: str) -> "Recipe":
        try:
            body = msgspec.json.decode(Path(path).read_bytes())
        except OSError as error:
            raise DataError(f"{path}: {error.strerror}. Give a file made with --save.") from None
        except (ValueError, RecursionError) as error:
            raise _damaged(path, f"it is cut off or is not JSON ({error})") from None
        if not isinstance(body, dict) or not isinstance(body.get("format"), int):
            raise DataError(f"{path} is not a recipe. Give a file made with --save.")
        if body["format"] > FORMAT:
            raise DataError(
                f"{path} has recipe format {body['format']}, but fecli {__version__} reads up to "
                f"format {FORMAT}. Upgrade fecli."
            )
        if "command" in body:
            raise DataError(f"{path} is a report, not a recipe. Give a file made with --save.")
        if body.pop("checksum", None) != _checksum(body):
            raise _damaged(path, "it was edited or damaged after it was saved")
        try:
            recipe = msgspec.convert(body, cls, dec_hook=_decode_array)
            return msgspec.structs.replace(recipe, steps=[_typed(step) for step in recipe.steps])
        except (ValueError, TypeError, KeyError) as error:
            raise _damaged(path, f"it holds what this fecli does not know ({error})") from None


def learned_types(base: type[Learned] = Learned) -> Iterator[type[Learned]]:
    """The kinds of learned value in the stages that have been imported."""
    for kind in base.__subclasses__():
        yield kind
        yield from learned_types(kind)


def _typed(step: Step) -> Step:
    if step.stage not in stages.STAGES:
        raise KeyError(step.stage)
    stages.family(step.stage)
    kind = {each.__struct_config__.tag: each for each in learned_types()}[step.learned["type"]]
    learned = msgspec.convert(step.learned, kind, dec_hook=_decode_array)
    return msgspec.structs.replace(step, learned=learned)


def _damaged(path: str, reason: str) -> DataError:
    return DataError(f"{path} is not a usable recipe: {reason}. Learn it again with --save.")


def _checksum(body: dict[str, Any]) -> str:
    """It catches slips and edits, not forgery. White space does not count."""
    return f"{zlib.crc32(msgspec.json.encode(body)):08x}"


def _encode_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return {"dtype": value.dtype.str, "shape": value.shape, "bytes": value.tobytes()}


def _decode_array(_: Any, stored: Any) -> Any:
    data = base64.b64decode(stored["bytes"], validate=True)
    return np.frombuffer(data, stored["dtype"]).reshape(stored["shape"])
