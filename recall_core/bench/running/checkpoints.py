"""One file for each finished experience of a run that trains from scratch."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError

from recall_core.atomic import write_atomically
from recall_core.cir.network import Weights
from recall_core.errors import StoreError

RECORD = "record"


@dataclass(frozen=True)
class Checkpoints:
    folder: Path

    def save(self, number: int, update: Weights, record: dict[str, Any]) -> None:
        text = torch.frombuffer(bytearray(json.dumps(record).encode()), dtype=torch.uint8)
        try:
            write_atomically(self._path(number), safetensors.torch.save(update | {RECORD: text}))
        except OSError as error:
            raise StoreError(f"cannot write a checkpoint to {self.folder}: {error}") from error

    def saved(self, numbers: Iterable[int]) -> Iterator[tuple[int, Weights, dict[str, Any]]]:
        """Up to the first that is missing or damaged, which is then learned again."""
        for number in numbers:
            try:
                update = safetensors.torch.load(self._path(number).read_bytes())
                record = json.loads(update.pop(RECORD).numpy().tobytes())
            except (OSError, SafetensorError, KeyError, ValueError):
                return
            yield number, update, record

    def _path(self, number: int) -> Path:
        return self.folder / f"{number}.safetensors"
