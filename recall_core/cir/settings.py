"""Each strategy's settings, readable without torch. The defaults are the published ones."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

SIDE = 32


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    side: int = Field(SIDE, ge=8, le=SIDE)  # images are shrunk to it
    batch_size: int = Field(64, ge=2)
    learning_rate: PositiveFloat = 1e-3
    head_speed: PositiveFloat = 1.0  # the linear heads' rate, as a multiple
    anneal: bool = False  # each phase's rate warms up, and then falls to zero
    augmented: float = Field(1.0, ge=0, le=1)  # the share of images; the rest are only mirrored
    test_every: PositiveInt = 1  # experiences
    mixed_precision: bool = True  # bfloat16, where the GPU or the processor has it
    cuda_graphs: bool = True


class BoundSettings(Settings):
    epochs: PositiveInt = 20


class DwgrNetSettings(BoundSettings):
    start: Literal["previous", "random"] = "previous"
    combine: Literal["max", "mean"] = "max"
    entropy: bool = True
    class_count: bool = True
    feature_norm: bool = True


class HatCirSettings(Settings):
    fragments: PositiveInt = 50
    ensembles: int = Field(2, ge=1, le=100)
    contrastive_epochs: int = Field(28, ge=0)
    contrastive_rate: PositiveFloat = 0.0072
    contrastive_batch_size: int = Field(64, ge=2)
    epochs: PositiveInt = 48
    learning_rate: PositiveFloat = 0.00085
    batch_size: int = Field(32, ge=2)
    momentum: int = Field(3, ge=1, le=100)  # how many of a class's appearances vote
    views: int = Field(18, ge=0, le=100)  # 0 tests the image as it is
    statistics: Literal["test", "training"] = "test"


class HordeSettings(Settings):
    extractors: int = Field(10, ge=1, le=100)
    epochs: PositiveInt = 200
    batch_size: int = Field(32, ge=2)
    head_epochs: PositiveInt = 20
    head_rate: PositiveFloat = 1e-3
    passes: PositiveInt = 20  # of augmented images through the extractors, for the head
