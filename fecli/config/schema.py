"""The JSON Schema of pipeline files, for editors, made from the declared options."""

from collections.abc import Sequence
from typing import Any

import msgspec

from fecli import stages
from fecli.config.options import PIPELINE_OPTIONS, SHARED, ConfigOption, HeldOutOptions, InputOption
from fecli.options import Family, Field, Options, fields
from fecli.sampling.families import METHODS as SPLITTERS

Schema = dict[str, Any]

_BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "lt": "exclusiveMaximum", "le": "maximum"}
_SCALAR = {"type": ["string", "number", "boolean"]}


def pipeline_schema(evaluate: Sequence[type[Options]]) -> Schema:
    """`evaluate` are the options of that command, which its section may hold."""
    steps = {stage: _choice(stages.family(stage)) for stage in stages.STAGES}
    step = _object(steps) | {"minProperties": 1, "maxProperties": 1}
    evaluation = fields(*SPLITTERS.methods, *evaluate)
    for key in fields(*SHARED, *PIPELINE_OPTIONS, ConfigOption).keys() - {"require", "warn"}:
        evaluation.pop(key, None)
    evaluation |= fields(HeldOutOptions)
    sections = {
        "split": _choice(SPLITTERS),
        "steps": {"type": "array", "items": {"anyOf": [{"enum": list(steps)}, step]}},
        "evaluate": _object({"method": _tags(SPLITTERS)} | _properties(evaluation)),
    }
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "fecli pipeline"}
    return head | _object(_properties(fields(InputOption, *PIPELINE_OPTIONS)) | sections)


def _object(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _tags(family: Family[Any]) -> Schema:
    return {"enum": [method.tag() for method in family.methods]}


def _choice(family: Family[Any]) -> Schema:
    """A method's name alone, nothing for the default, or a method with its options."""
    forms = [_tags(family), *[{"type": "null"}] * family.has_default]
    for method in family.methods:
        form = _object({"method": {"const": method.tag()}} | _properties(fields(method)))
        is_default = family.has_default and method is family.methods[0]
        required = [] if is_default else ["method"]
        forms.append(form | {"description": method.help(), "required": required})
    return {"anyOf": forms}


def _properties(declared: dict[str, Field]) -> dict[str, Schema]:
    properties = {key: _property(field) for key, field in declared.items()}
    for key, field in declared.items():
        if field.is_switch and field.default is not False:
            properties[f"no_{key}"] = {"type": "boolean", "description": f"The opposite of {key}."}
    return properties | {key.replace("_", "-"): form for key, form in properties.items()}


def _property(field: Field) -> Schema:
    if field.is_repeatable:
        # One item may stand for a list, and any scalar is read as the text it is written with.
        form: Schema = {"type": [*_SCALAR["type"], "array"], "items": _SCALAR}
        if isinstance(field.forms[0], msgspec.inspect.DictType):
            form["type"].append("object")
    elif isinstance(field.forms[0], msgspec.inspect.StrType):
        form = _SCALAR
    else:
        form = msgspec.json.schema(field.annotation)
    default = {} if field.required or field.default is None else {"default": field.default}
    bounds = {_BOUNDS[test]: limit for test, limit in field.bounds.items()}
    return form | bounds | default | {"description": field.description}
