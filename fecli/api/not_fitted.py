"""An error that has a module to itself, as it imports scikit-learn."""

from sklearn import exceptions

from fecli.errors import FecliError


class NotFittedError(FecliError, exceptions.NotFittedError):  # type: ignore[misc]
    pass
