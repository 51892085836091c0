"""From real numbers to bytes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recall_core.arrays import Floats

# Without VNNI, x86 adds two products of a byte and a weight in 16 bits, and saturates. That is out
# of reach while each pair of neighbouring weights sums to at most 32767 / 255.
PAIR_LIMIT = 128
# At 1, each channel would fill its byte, and the next layer's weights would be the coarser for it.
EVENNESS = 0.6
SMALLEST_RANGE = 0.2  # of a tensor's typical channel; rare ones were seen too seldom to be trusted


@dataclass(frozen=True)
class Grid:
    """In channel c, the byte b stands for (b - zero) * step * profile[c].

    ONNX has one step for a whole tensor, so the profile goes into the weights on both sides.
    """

    step: float
    zero: int
    profile: Floats

    @classmethod
    def covering(cls, low: Floats, high: Floats, profile: Floats) -> "Grid":
        least, most = min(float((low / profile).min()), 0), max(float((high / profile).max()), 0)
        step = (most - least) / 255
        return cls(step, round(-least / step), profile)

    @property
    def steps(self) -> Floats:
        return self.step * self.profile


def profile_of(magnitudes: Floats) -> Floats:
    typical = np.quantile(magnitudes, 0.75)
    return np.asarray(np.maximum(magnitudes / typical, SMALLEST_RANGE) ** EVENNESS)


def round_weights(weights: Floats, finest: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Convolution weights as integers that cannot saturate, and each output channel's step."""
    pairs = weights.reshape(len(weights), -1, 2, *weights.shape[2:]).sum(axis=2)
    singly, paired = (np.abs(w).max(axis=(1, 2, 3)) for w in (weights, pairs))
    # Rounding may add one to a pair.
    steps = np.max([singly / 127, paired / (PAIR_LIMIT - 1), finest + 1e-20], axis=0)
    return np.rint(weights / steps[:, None, None, None]).astype(np.int8), steps
