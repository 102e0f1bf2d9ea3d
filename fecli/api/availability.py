"""scikit-learn asks `hasattr` what an estimator can do, so a method may have to be absent."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from fecli.errors import FecliError

F = TypeVar("F", bound=Callable[..., Any])


class UnavailableError(FecliError, AttributeError):
    pass


def available_if(test: Callable[[Any], bool], needs: str) -> Callable[[F], F]:
    def decorate(method: F) -> F:
        def bound(self: Any) -> Any:
            if not test(self):
                raise UnavailableError(f"{method.__name__} needs {needs}.")
            return method.__get__(self)

        return cast(F, property(bound, doc=method.__doc__))

    return decorate
