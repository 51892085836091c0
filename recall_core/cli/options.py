"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

ModelOption = Annotated[Path, Option("--model", metavar="DIR", help="The model's folder.")]
BackboneOption = Annotated[
    str | None,
    Option(help="A name, or a folder from `recall export`. Default: the model's, or resnet50."),
]
DeviceOption = Annotated[str, Option(help="auto, tensorrt, cuda or cpu.")]
PrecisionOption = Annotated[str, Option(help="auto or fp32.")]
JsonOption = Annotated[bool, Option("--json", help="Print one JSON object per line.")]
