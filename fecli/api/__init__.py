"""The Python face: the steps and models of the command line, with DataFrames in and out."""

from fecli.api.errors import FecliWarning
from fecli.api.pipeline import Pipeline, load
from fecli.errors import FecliError

__all__ = ["FecliError", "FecliWarning", "Pipeline", "load"]
