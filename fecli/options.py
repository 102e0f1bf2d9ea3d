"""An option is declared once, as a field. Flags, YAML keys, checks, help and schema follow."""

import inspect
import math
import operator
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import msgspec
from msgspec import inspect as types

from fecli.errors import UsageError, listing, quote, readable, suggestion


def option(
    description: str,
    *,
    short: str | None = None,
    metavar: str | None = None,
    split: bool = True,
    path: bool = False,
    **bounds: float,
) -> msgspec.Meta:
    """Describe a field.

    `split` cuts a list at commas, and a `path` in YAML is relative to the file. The bounds `gt`,
    `ge`, `lt` and `le` hold for each number that the field is given.
    """
    extra = {"short": short, "metavar": metavar, "split": split, "path": path, "bounds": bounds}
    return msgspec.Meta(description=description, extra=extra)


def column_list(description: str, short: str | None = None) -> msgspec.Meta:
    """Describe a list of columns. It is cut at commas later, as a name may hold a comma."""
    return option(description, short=short, metavar="LIST", split=False)


class Options(msgspec.Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """A group of options. Subclasses pass `frozen=True`; checks go in `__post_init__`."""


class Choice(Options, frozen=True, tag_field="method"):
    """The options of one method, which `-m` picks by its tag. The docstring is its help."""

    term: ClassVar[str] = ""  # its Chinese name in the classic syllabus
    example: ClassVar[str]  # arguments after the command and method; the tests run them

    @classmethod
    def tag(cls) -> str:
        return str(cls.__struct_config__.tag)

    @classmethod
    def help(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or "")

    def as_dict(self) -> dict[str, Any]:
        options: dict[str, Any] = msgspec.to_builtins(self)
        del options["method"]
        return options


@dataclass(frozen=True)
class Setting:
    """An option as the user gave it: text, or a list or mapping of texts, or a switch."""

    value: Any
    file: Path | None = None  # None for a flag
    line: int = 0
    is_negated: bool = False  # it was written with no_ before its key

    def spell(self, key: str) -> str:
        return f"{self.file} line {self.line}, {quote(key)}" if self.file else flag(key)


Settings = Mapping[str, Setting]
Group = TypeVar("Group", bound=Options)
Chosen = TypeVar("Chosen", bound=Choice)
_BOUNDS = {"gt": "over", "ge": "at least", "lt": "under", "le": "at most"}


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def fold(word: str) -> str:
    """A keyword with its letter case, width, outer spaces and choice of dash evened out."""
    return unicodedata.normalize("NFKC", word).strip().casefold().replace("-", "_")


def with_opposites(settings: Settings) -> dict[str, Setting]:
    """`no_header: true` is `header: false`, as with flags. `no_report` is an option itself."""
    found: dict[str, Setting] = {}
    for written, setting in settings.items():
        key = written if written == "no_report" else written.removeprefix("no_")
        if key in found:
            raise UsageError(f"{setting.spell(written)}: its opposite is given too. Keep one.")
        found[key] = replace(setting, is_negated=key != written)
    return found


@dataclass(frozen=True)
class Field:
    """One option of a group."""

    key: str
    attribute: str
    annotation: Any
    forms: tuple[types.Type, ...]  # what it may be, None aside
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
        return _choices(_forms(form.item_type) if isinstance(form, types.ListType) else self.forms)

    def convert(self, setting: Setting) -> Any:
        """The typed value: the one place where flags and YAML scalars get their meaning."""
        try:
            if setting.is_negated and not self.is_switch:
                raise ValueError("it is no switch, so it has no opposite. Leave it out.")
            value = msgspec.convert(self._read(setting), self.annotation)
            return not value if setting.is_negated else value
        except ValueError as error:
            raise UsageError(f"{setting.spell(self.key)}: {error}") from None

    def _read(self, setting: Setting) -> Any:
        value, form = setting.value, self.forms[0]
        items = value if isinstance(value, list | tuple) else [value]
        if isinstance(form, types.DictType):
            pairs = value.items() if isinstance(value, dict) else map(_pair, items)
            return {key: self._list_or_one(item, form.value_type, setting) for key, item in pairs}
        if isinstance(form, types.ListType):
            return self._list_or_one(value, form, setting)
        return self._one(value, self.forms, setting)

    def _list_or_one(self, value: Any, form: types.Type, setting: Setting) -> Any:
        if not isinstance(form, types.ListType):
            return self._one(value, _forms(form), setting)
        items = value if isinstance(value, list | tuple) else [value]
        # The items of a YAML list are whole; a repeated flag comes as a tuple.
        if self.split and not isinstance(value, list):
            items = [part.strip() for item in items for part in str(item).split(",")]
        return [self._one(item, _forms(form.item_type), setting) for item in items]

    def _one(self, value: Any, forms: tuple[types.Type, ...], setting: Setting) -> Any:
        if isinstance(value, list | tuple | dict):
            raise ValueError("it takes one value here, not a list or a mapping.")
        if self.path and setting.file and value != "-":
            return str(setting.file.parent / Path(value).expanduser())
        if isinstance(value, str) and not self.path:
            value = readable(value)
        typed = _scalar(value, forms) if isinstance(value, str) else value
        limits = self.bounds.items() if isinstance(typed, int | float) else ()
        if not all(getattr(operator, test)(typed, limit) for test, limit in limits):
            wanted = " and ".join(f"{_BOUNDS[test]} {limit:g}" for test, limit in limits)
            raise ValueError(f"{quote(str(value))} is out of range. It must be {wanted}.")
        return typed


_SWITCHES = dict.fromkeys(["true", "yes", "on", "1"], True)
_SWITCHES |= dict.fromkeys(["false", "no", "off", "0"], False)


def _scalar(text: str, forms: tuple[types.Type, ...]) -> Any:
    word = fold(text)
    for choice in _choices(forms):
        if fold(choice) == word:
            return next(v for f in forms for v in getattr(f, "values", ()) if str(v) == choice)
    kinds = {type(form) for form in forms}
    if types.BoolType in kinds and word in _SWITCHES:
        return _SWITCHES[word]
    try:
        number = float(unicodedata.normalize("NFKC", text))
    except ValueError:
        number = math.nan
    if types.IntType in kinds and number.is_integer() and abs(number) < 2**53:
        return int(number)
    if types.FloatType in kinds and math.isfinite(number):
        return number
    if types.StrType in kinds:
        return text
    if kinds == {types.LiteralType}:
        raise ValueError(f"{quote(text)} is unknown. {suggestion(text, _choices(forms))}")
    nouns = {types.BoolType: "true or false", types.IntType: "a whole number"}
    wanted = [nouns.get(kind, "a number") for kind in kinds - {types.LiteralType}]
    raise ValueError(f"{quote(text)} is not {' or '.join(sorted(wanted) + _choices(forms))}.")


def _pair(item: Any) -> tuple[str, str]:
    key, equals, value = str(item).partition("=")
    if not equals:
        raise ValueError(f"{quote(key)} is not of the form KEY=VALUE.")
    return key.strip(), value.strip()


def _choices(forms: tuple[types.Type, ...]) -> list[str]:
    return [str(value) for form in forms for value in getattr(form, "values", ())]


def _forms(form: types.Type) -> tuple[types.Type, ...]:
    if isinstance(form, types.Metadata):
        return _forms(form.type)
    if isinstance(form, types.UnionType):
        return tuple(each for member in form.types for each in _forms(member))
    return () if isinstance(form, types.NoneType) else (form,)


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
            forms=_forms(info),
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


def refuse_unknown(settings: Settings, known: list[str]) -> None:
    for key, setting in settings.items():
        if key not in known:
            raise UsageError(f"{setting.spell(key)}: unknown key. {suggestion(key, known)}")


@dataclass(frozen=True)
class Family(Generic[Chosen]):
    """The methods that one command chooses from. The first is the default, if it has one."""

    name: str
    methods: tuple[type[Chosen], ...]
    has_default: bool = True

    def find(self, setting: Setting | None) -> type[Chosen]:
        tags = [method.tag() for method in self.methods]
        if setting is None:
            if self.has_default:
                return self.methods[0]
            raise UsageError(f"{self.name} needs --method, one of {', '.join(tags)}.")
        name = str(setting.value)
        for method in self.methods:
            if fold(method.tag()) == fold(name):
                return method
        place, offer = setting.spell("method"), suggestion(name, tags)
        raise UsageError(f"{place}: {self.name} has no method {quote(name)}. {offer}")

    def keys(self) -> list[str]:
        return ["method", *fields(*self.methods)]

    def build(self, settings: Settings) -> Chosen:
        """The chosen method. An option of another method of the family is an error."""
        method = self.find(settings.get("method"))
        own = fields(method)
        for key, setting in settings.items():
            users = [
                other.tag() for other in self.methods if key not in own and key in fields(other)
            ]
            if users:
                raise UsageError(
                    f"{setting.spell(key)}: {self.name} {method.tag()} does not use it. "
                    f"Leave it out, or choose a method that does: {listing(users, limit=4)}."
                )
        return build(method, settings)
