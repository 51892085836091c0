"""One file for each finished experience of a run that trains from scratch."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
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

    def save(self, number: int, lesson: Weights, record: dict[str, Any]) -> None:
        text = torch.frombuffer(bytearray(json.dumps(record).encode()), dtype=torch.uint8)
        try:
            write_atomically(self._path(number), safetensors.torch.save(lesson | {RECORD: text}))
        except OSError as error:
            raise StoreError(f"cannot write a checkpoint to {self.folder}: {error}") from error

    def saved(self) -> Iterator[tuple[Weights, dict[str, Any]]]:
        """Up to the first that is missing or damaged, which is then learned again."""
        for number in count():
            try:
                lesson = safetensors.torch.load(self._path(number).read_bytes())
                record = json.loads(lesson.pop(RECORD).numpy().tobytes())
            except (OSError, SafetensorError, KeyError, ValueError):
                return
            yield lesson, record

    def _path(self, number: int) -> Path:
        return self.folder / f"{number}.safetensors"
