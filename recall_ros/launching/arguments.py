"""Every node parameter as a launch argument."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import yaml

NODES = ("camera", "feature", "learner", "classifier")
ALL_NODES = (*NODES, "console")
TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
TRUTHS |= {"false": False, "no": False, "off": False, "0": False}
KINDS = {bool: "true or false", int: "a whole number", float: "a number, such as 0.5"}

Value = bool | int | float | str


@dataclass(frozen=True)
class Argument:
    name: str
    kind: type
    description: str
    nodes: list[str] = field(default_factory=list)

    def parsed(self, text: str) -> Value:
        try:
            if self.kind is bool:
                return TRUTHS[text.strip().lower()]
            if self.kind is int and not float(text).is_integer():
                raise ValueError(text)
            return text if self.kind is str else self.kind(float(text))
        except (KeyError, ValueError):
            raise ValueError(f"{self.name} must be {KINDS[self.kind]}, not {text!r}") from None


def parameter_arguments(defaults: Path) -> dict[str, Argument]:
    """From the shipped parameter file, which has each one's default under a comment."""
    text = defaults.read_text("utf-8")
    comments = {name: said for said, name in reversed(re.findall(r"# (.+)\n +(\w+):", text))}
    sections = yaml.safe_load(text)
    clock = Argument("use_sim_time", bool, "Take the time from /clock", [*ALL_NODES])
    table = {clock.name: clock}
    for node in ALL_NODES:
        for name, default in sections[f"/**/{node}_node"]["ros__parameters"].items():
            table.setdefault(name, Argument(name, type(default), comments[name])).nodes.append(node)
    return table


def overrides(
    node: str, given: Mapping[str, str], table: Mapping[str, Argument]
) -> dict[str, Value]:
    """An argument left empty keeps the value from the parameter file."""
    if not given["finder"] and given["backbone"]:
        with suppress(OSError, RuntimeError):  # the nodes say what is wrong with such a path
            if (Path(given["backbone"]).expanduser() / "finder.onnx").is_file():
                given = {**given, "finder": given["backbone"]}
    return {
        name: argument.parsed(given[name])
        for name, argument in table.items()
        if node in argument.nodes and given[name]
    }


def chosen_nodes(text: str, console: bool = False) -> list[str]:
    chosen = {word.removesuffix("_node") for word in re.findall(r"\w+", text.lower())}
    if not chosen or not chosen <= set(ALL_NODES):
        raise ValueError(f"nodes must be some of {','.join(ALL_NODES)}, not {text!r}")
    return [node for node in ALL_NODES if node in chosen or (console and node == "console")]


def parameter_files(params_file: str, preset: str, defaults: Path) -> list[Path]:
    """In their order: later files win."""
    file = Path(os.path.expanduser(params_file))  # noqa: PTH111 (Path's raises for `~nobody`)
    if not os.path.isfile(file):  # noqa: PTH113 (Path's raises for a name that is too long)
        raise ValueError(f"params_file {file} does not exist")
    presets = {path.stem: path for path in defaults.parent.glob("*.yaml") if path != defaults}
    if not (preset := preset.strip().lower()):
        return [file]
    if preset not in presets:
        raise ValueError(f"preset must be empty or {' or '.join(presets)}, not {preset!r}")
    # The shipped file lists the defaults, which must not undo a preset.
    return [file, presets[preset]] if file == defaults else [presets[preset], file]


def strangers(names: Iterable[str], passed: Collection[str], ours: list[str]) -> Iterator[str]:
    """Warnings for the `names` that are not ours, but like ours or `passed` straight to us."""
    for name in sorted(set(names) - {"ros_namespace", "emulate_tty", *ours}):
        if close := get_close_matches(name.lower(), ours, 1, 0.8):
            yield f"there is no argument {name}; did you mean {close[0]}?"
        elif name in passed and not name.startswith("launch-"):
            yield f"there is no argument {name}; it has no effect"


def shown(name: str, text: str) -> str:
    """As a log may have it. The camera node logs the rest of a URL, less its password."""
    return f"{name}:={re.sub(r'(?s)://.*', '://...', text)!r}"
