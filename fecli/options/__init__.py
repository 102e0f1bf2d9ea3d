"""An option is declared once, as a field. Flags, YAML keys, checks, help and schema follow."""

from fecli.options.declaration import Choice, Options, column_list, option
from fecli.options.family import Family
from fecli.options.field import Field, Group, build, fields
from fecli.options.settings import Setting, Settings, flag, keyword, refuse_unknown, with_opposites

__all__ = [
    "Choice",
    "Family",
    "Field",
    "Group",
    "Options",
    "Setting",
    "Settings",
    "build",
    "column_list",
    "fields",
    "flag",
    "keyword",
    "option",
    "refuse_unknown",
    "with_opposites",
]
