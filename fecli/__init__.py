"""Feature engineering and model evaluation on CSV files."""

from importlib import import_module
from typing import TYPE_CHECKING

from fecli.version import __version__

if TYPE_CHECKING:
    from fecli.api import FecliError, FecliWarning, Pipeline, load

__all__ = ["FecliError", "FecliWarning", "Pipeline", "__version__", "load"]


def __getattr__(name: str) -> object:
    # The Python face needs pandas, which the command line must not wait for.
    if name in __all__:
        return getattr(import_module("fecli.api"), name)
    raise AttributeError(f"module 'fecli' has no attribute {name!r}")
