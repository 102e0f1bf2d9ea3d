"""A declared option, which gives a setting its type and checks it."""

import operator
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect as types

from fecli.errors import UsageError, quote, readable
from fecli.options.declaration import Options
from fecli.options.forms import Forms, choices_of, forms_of, read_word
from fecli.options.settings import Setting, Settings, flag

Group = TypeVar("Group", bound=Options)
_BOUNDS = {"gt": "over", "ge": "at least", "lt": "under", "le": "at most"}


@dataclass(frozen=True)
class Field:
    """One option of a group."""

    key: str
    attribute: str
    annotation: Any
    forms: Forms
    default: Any
    required: bool
    description: str
    short: str | None
    metavar: str | None
    split: bool
    path: bool
    bounds: dict[str, float]

    @property
    def is_switch(self) -> bool:
        return all(isinstance(form, types.BoolType) for form in self.forms)

    @property
    def is_repeatable(self) -> bool:
        return isinstance(self.forms[0], types.ListType | types.DictType)

    @property
    def choices(self) -> list[str]:
        form = self.forms[0]
        forms = forms_of(form.item_type) if isinstance(form, types.ListType) else self.forms
        return list(choices_of(forms))

    def convert(self, setting: Setting) -> Any:
        """The typed value: the one place where flags and YAML scalars get their meaning."""
        try:
            if setting.is_negated and not self.is_switch:
                raise ValueError("it is not an on/off option, so it has no opposite. Leave it out.")
            value = msgspec.convert(self._read(setting), self.annotation)
            return not value if setting.is_negated else value
        except ValueError as error:
            raise setting.error(self.key, f"{error}") from None

    def _read(self, setting: Setting) -> Any:
        value, form = setting.value, self.forms[0]
        if isinstance(form, types.DictType):
            pairs = (value if isinstance(value, dict) else _pairs(_items(value))).items()
            return {key: self._list_or_one(item, form.value_type, setting) for key, item in pairs}
        if isinstance(form, types.ListType):
            return self._list_or_one(value, form, setting)
        return self._one(value, self.forms, setting)

    def _list_or_one(self, value: Any, form: types.Type, setting: Setting) -> Any:
        if not isinstance(form, types.ListType):
            return self._one(value, forms_of(form), setting)
        if isinstance(value, dict):
            raise ValueError("it takes a list, not a mapping. Write a pair as KEY=VALUE.")
        items = _items(value)
        # The items of a YAML list are whole; a repeated flag comes as a tuple.
        if self.split and not isinstance(value, list):
            items = [part.strip() for item in items for part in str(item).split(",")]
        return [self._one(item, forms_of(form.item_type), setting) for item in items]

    def _one(self, value: Any, forms: Forms, setting: Setting) -> Any:
        if isinstance(value, list | tuple | dict):
            raise ValueError("it takes one value here, not a list or a mapping.")
        if self.path and not value:
            raise ValueError("the path is empty. Name one, or leave the option out.")
        if self.path and setting.file and value != "-":
            # As in a shell, ~name stays as it is if there is no such user.
            return str(setting.file.parent / os.path.expanduser(value))  # noqa: PTH111
        if isinstance(value, str) and not self.path:
            value = readable(value)
        typed = read_word(value, forms) if isinstance(value, str) else value
        limits = self.bounds.items() if isinstance(typed, int | float) else ()
        if not all(getattr(operator, test)(typed, limit) for test, limit in limits):
            wanted = " and ".join(f"{_BOUNDS[test]} {limit:g}" for test, limit in limits)
            raise ValueError(f"{quote(str(value))} is out of range. It must be {wanted}.")
        return typed


def _items(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _pairs(items: Sequence[Any]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for item in items:
        key, equals, value = map(str.strip, str(item).partition("="))
        if not equals:
            raise ValueError(f"{quote(key)} is not of the form KEY=VALUE.")
        if pairs.setdefault(key, value) != value:
            raise ValueError(f"{quote(key)} is given twice. Keep one.")
    return pairs


@cache
def _fields(group: type[Options]) -> dict[str, Field]:
    found = {}
    for field in msgspec.structs.fields(group):
        info = types.type_info(field.type)
        assert isinstance(info, types.Metadata), f"{field.name} needs an option()"
        factory = field.default_factory
        found[field.encode_name] = Field(
            key=field.encode_name,
            attribute=field.name,
            annotation=field.type,
            forms=forms_of(info),
            default=field.default if factory is msgspec.NODEFAULT else factory(),
            required=field.required,
            description=(info.extra_json_schema or {})["description"],
            **(info.extra or {}),
        )
    return found


def fields(*groups: type[Options]) -> dict[str, Field]:
    """The options of the groups, by key."""
    return {key: field for group in groups for key, field in _fields(group).items()}


def build(group: type[Group], settings: Settings) -> Group:
    """The group, from those of the settings that are its own."""
    values = {}
    for key, field in fields(group).items():
        if key in settings:
            values[field.attribute] = field.convert(settings[key])
        elif field.required:
            raise UsageError(f"{flag(key)} is needed. {field.description}")
    return group(**values)
