"""A method's settings: its defaults, then a preset, then what the user sets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from typing_extensions import Self

from recall_core.bench.methods.base import BaseMethod
from recall_core.errors import InvalidInputError, one_line
from recall_core.paths import user_path

PRESETS = Path(__file__).parents[1] / "presets"  # a link to config/bench, so that wheels have them

Values = dict[str, Any]


@dataclass(frozen=True)
class Preset:
    path: Path
    by_method: Mapping[str, Values]

    @classmethod
    def read(cls, name: str, methods: Mapping[str, type[BaseMethod]]) -> Self:
        shipped = {path.stem: path for path in sorted(PRESETS.glob("*.yaml"))}
        path = shipped.get(name) or user_path(name)
        if not path.is_file():
            raise InvalidInputError(f"the preset {name!r} is no file, nor {', '.join(shipped)}")
        try:
            content = yaml.safe_load(path.read_bytes()) or {}
        except (OSError, yaml.YAMLError) as error:
            raise InvalidInputError(f"cannot read {path}: {one_line(error)}") from error
        if not isinstance(content, dict) or not all(
            isinstance(values or {}, dict) for values in content.values()
        ):
            raise InvalidInputError(f"{path} must hold lines like `recall: {{width: 128}}`")
        by_method = {str(key).casefold(): values or {} for key, values in content.items()}
        for method, values in by_method.items():
            if method not in methods:
                raise InvalidInputError(
                    f"{path}: there is no method {_hint(method, list(methods))}"
                )
            checked(methods[method], values, f"{path}: ")
        return cls(path, by_method)

    def replacing(self, by_method: Mapping[str, Mapping[str, Any]]) -> Self:
        """Nothing of this preset holds for those methods."""
        own = {name: dict(values) for name, values in by_method.items()}
        return replace(self, by_method={**self.by_method, **own})

    def settings(self, method: type[BaseMethod], changes: Values) -> Values:
        return checked(method, {**self.by_method.get(method.name, {}), **changes})


def checked(method: type[BaseMethod], values: Values, where: str = "") -> Values:
    """All of the method's settings, in their proper types."""
    names = list(method.Settings.model_fields)
    if unknown := [str(name) for name in values if name not in names]:
        raise InvalidInputError(f"{where}{method.name} has no setting {_hint(unknown[0], names)}")
    try:
        return method.Settings.model_validate(values).model_dump(mode="json")
    except ValidationError as error:
        first = error.errors()[0]
        setting = f"{first['loc'][0]} of {method.name}" if first["loc"] else method.name
        raise InvalidInputError(
            f"{where}{setting} cannot be {first['input']!r}: {first['msg'].lower()}"
        ) from error


def parse_sweep(
    assignments: Sequence[str], methods: Sequence[type[BaseMethod]]
) -> dict[str, list[str]]:
    """From `NAME=VALUE,VALUE…` to the values by name."""
    names = sorted({name for method in methods for name in method.Settings.model_fields})
    sweep: dict[str, list[str]] = {}
    for assignment in assignments:
        name, _, values = assignment.partition("=")
        name = name.strip().replace("-", "_")
        if not comma_separated([values]):
            raise InvalidInputError(f"--set takes NAME=VALUE[,VALUE…], not {assignment!r}")
        if name not in names:
            raise InvalidInputError(f"no chosen method has the setting {_hint(name, names)}")
        sweep.setdefault(name, []).extend(comma_separated([values]))
    return sweep


def comma_separated(texts: Sequence[str]) -> list[str]:
    return [part.strip() for text in texts for part in text.split(",") if part.strip()]


def _hint(wrong: str, names: list[str]) -> str:
    if close := get_close_matches(wrong.casefold(), names, 1):
        return f"{wrong!r}; did you mean {close[0]}?"
    return f"{wrong!r}; there are: {', '.join(names) or 'none'}"
