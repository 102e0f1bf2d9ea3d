"""What a group of options is written with."""

import inspect
from typing import Any, ClassVar

import msgspec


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

    @classmethod
    def summary(cls) -> str:
        """The first paragraph of the help, on one line."""
        return " ".join(cls.help().split("\n\n")[0].split())

    def as_dict(self) -> dict[str, Any]:
        options: dict[str, Any] = msgspec.to_builtins(self)
        del options["method"]
        return options
