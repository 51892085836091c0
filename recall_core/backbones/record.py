"""What a backbone is, apart from the file that runs it."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace

from recall_core.errors import BackboneError

MAX_BATCH = 8


@dataclass(frozen=True)
class BackboneId:
    """Features are comparable exactly when their fingerprints are equal."""

    name: str
    fingerprint: str
    dimension: int

    def __str__(self) -> str:
        return f"{self.name} ({self.fingerprint[:12]})"

    def require(self, other: "BackboneId") -> None:
        """Refuse `other` for a model that was made with this backbone."""
        if (other.fingerprint, other.dimension) != (self.fingerprint, self.dimension):
            raise BackboneError(f"the model was made with the backbone {self}, not with {other}")


@dataclass(frozen=True)
class Preprocessing:
    size: int
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    resize: str = "whole image, antialiased bicubic"


@dataclass(frozen=True)
class BackboneSpec:
    name: str
    weights_sha256: str
    layers: tuple[str, ...]
    dimension: int
    preprocessing: Preprocessing

    @property
    def id(self) -> BackboneId:
        # Stored models carry this hash, so what goes into it can never change.
        meaning = [self.weights_sha256, self.layers, asdict(self.preprocessing)]
        digest = hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()
        return BackboneId(self.name, digest, self.dimension)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2)

    @classmethod
    def from_json(cls, text: bytes) -> "BackboneSpec":
        fields = json.loads(text)
        steps = fields["preprocessing"]
        return cls(
            fields["name"],
            fields["weights_sha256"],
            tuple(fields["layers"]),
            fields["dimension"],
            Preprocessing(
                steps["size"], tuple(steps["mean"]), tuple(steps["deviation"]), steps["resize"]
            ),
        )


RESNET50 = BackboneSpec(
    name="resnet50",
    weights_sha256="773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    layers=("layer4",),
    dimension=2048,
    preprocessing=Preprocessing(224, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
)
RESNET50_STAGES = replace(
    RESNET50, name="resnet50-s34", layers=("layer4", "layer3, centred, times 0.3"), dimension=3072
)
DINOV2_SMALL = BackboneSpec(
    name="dinov2-small",
    weights_sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    layers=("class token, unit length", "mean patch token, unit length"),
    dimension=768,
    preprocessing=RESNET50.preprocessing,
)
DINOV2_BASE = replace(
    DINOV2_SMALL,
    name="dinov2-base",
    weights_sha256="d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    dimension=1536,
)
RESNETS = (RESNET50, RESNET50_STAGES)
BUILT_IN = {spec.name: spec for spec in (*RESNETS, DINOV2_SMALL, DINOV2_BASE)}
DEFAULT_BACKBONE = RESNET50_STAGES.name
# Images are shrunk to this before they travel between nodes.
CROP_SIZE = max(spec.preprocessing.size for spec in BUILT_IN.values())
