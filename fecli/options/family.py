"""The methods that `-m` chooses from."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from fecli.errors import UsageError, listing, quote, suggestion
from fecli.options.declaration import Choice
from fecli.options.field import build, fields
from fecli.options.settings import Setting, Settings, keyword

Chosen = TypeVar("Chosen", bound=Choice)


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
            if keyword(method.tag()) == keyword(name):
                return method
        offer = suggestion(name, tags)
        raise setting.error("method", f"{self.name} has no method {quote(name)}. {offer}")

    def keys(self) -> list[str]:
        return ["method", *fields(*self.methods)]

    def build(self, settings: Settings) -> Chosen:
        """The chosen method. An option of another method of the family is an error."""
        method = self.find(settings.get("method"))
        own = fields(method)
        for key, setting in settings.items():
            if key not in own and (users := self._users(key)):
                raise setting.error(
                    key,
                    f"{self.name} {method.tag()} does not use it. "
                    f"Leave it out, or choose a method that does: {listing(users, limit=4)}.",
                )
        return build(method, settings)

    def _users(self, key: str) -> list[str]:
        return [method.tag() for method in self.methods if key in fields(method)]
