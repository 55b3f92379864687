"""A run's config and summary: mappings whose changes are logged."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import TYPE_CHECKING, Any

from signlab.app.runs.values import settings_of

if TYPE_CHECKING:
    from signlab.app.runs.run import Run


class _Attributes:
    """Keys as attributes too."""

    def __getattr__(self: Any, name: str) -> Any:
        if name.startswith("__") or name not in self:
            raise AttributeError(f"The run's {type(self).__name__.lower()} has no '{name}'.")
        return self[name]

    def __setattr__(self: Any, name: str, value: Any) -> None:
        self[name] = value


class Config(_Attributes, dict[str, Any]):
    """A run's settings. They keep their own types here, and are logged as JSON. A copy logs nothing."""

    def __init__(self, on_change: Callable[[dict[str, Any]], None] | None = None) -> None:
        vars(self)["_on_change"] = on_change

    def __setitem__(self, key: str, value: Any) -> None:
        self.update({key: value})

    def __reduce__(self) -> tuple[Any, ...]:
        return Config, (), None, None, iter(self.items())

    def update(self, settings: Any = (), allow_val_change: bool | None = None, **more: Any) -> None:  # type: ignore[override]
        """From a mapping, an argparse Namespace, a dataclass or any object's attributes. A value may always change."""
        dict.update(self, changed := settings_of(settings) | more)
        if self._on_change:
            self._on_change(changed)

    def setdefault(self, key: str, default: Any = None) -> Any:
        self.setdefaults({key: default})
        return self[key]

    def setdefaults(self, settings: Any) -> None:
        self.update({key: value for key, value in settings_of(settings).items() if key not in self})

    def as_dict(self) -> dict[str, Any]:
        return dict(self)

    _as_dict = as_dict
    _items = property(as_dict)  # not public in wandb, yet many scripts use both


class Summary(_Attributes, MutableMapping[str, Any]):
    """Each key's last logged value, or what was set since. Nested keys are joined by dots."""

    def __init__(self, run: "Run") -> None:
        vars(self)["_run"] = run

    def __getitem__(self, key: str) -> Any:
        return _nested(self._values(), key)

    def __setitem__(self, key: str, value: Any) -> None:
        self._run._set_summary(str(key), value)

    def __delitem__(self, key: str) -> None:
        self[key] = None

    def __iter__(self) -> Iterator[str]:
        return iter(self._values())

    def __len__(self) -> int:
        return len(self._values())

    def __repr__(self) -> str:
        return repr(self._values())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self._values(),)

    def _values(self) -> dict[str, Any]:
        return {str(key): value for key, value in self._run._read_summary().items() if value is not None}

    _as_dict = _values


def _nested(values: dict[str, Any], key: str) -> Any:
    inner = {name[len(key) + 1 :]: value for name, value in values.items() if name.startswith(f"{key}.")}
    if key in values or not inner:
        return values[key]
    return {(head := name.partition(".")[0]): _nested(inner, head) for name in inner}
