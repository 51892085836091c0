"""A lens's distortion, undone. The models and the order of their coefficients are OpenCV's.

A place in the plane z = 1 is a complex number here, x + iy.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from recall_core.arrays import Floats

Places = NDArray[np.complexfloating[Any, Any]]

FISHEYE_TERMS, PINHOLE_TERMS = 4, 14
# Off the axis. Towards a right angle, a depth along z no longer says where a thing is.
ANGLES = np.radians(np.linspace(0, 87, 4001))
BLIP = 61  # of those angles: a rational model's pole that a zero beside it all but cancels
NEWTON_STEPS = 12
NUDGE = 1e-6
EXACT, CLOSE_ENOUGH = 1e-6, 2e-4  # the second is a fifth of a pixel at a focal length of 1000


@dataclass(frozen=True)
class Lens:
    """A fisheye has k1 to k4; any other k1, k2, p1, p2, k3 to k6, s1 to s4, and two tilts."""

    terms: tuple[float, ...]
    fisheye: bool = False

    def undistorted(self, seen: Places) -> Places:
        """NaN where no ray lands, as in the corners beyond which a polynomial folds back.

        `cv2.undistortPoints` gives no sign of that, and on wide lenses it does not converge.
        """
        angles, radii = _unfolded(self)
        with np.errstate(all="ignore"):
            seen = seen if self.fisheye else self._untilted(seen)
            radius = np.abs(seen)
            ideal = seen * np.tan(np.interp(radius, radii, angles)) / np.maximum(radius, 1e-12)
            miss = self._distorted(ideal) - seen
            for _ in range(NEWTON_STEPS):
                if not (rough := np.abs(miss) > EXACT).any():
                    break
                ideal[rough] -= self._newton_step(ideal[rough], seen[rough], miss[rough])
                miss[rough] = self._distorted(ideal[rough]) - seen[rough]
            found = (np.abs(miss) < CLOSE_ENOUGH) & (np.abs(ideal) <= np.tan(angles[-1]))
        return np.where(found, ideal, complex(np.nan, np.nan))

    def radial(self, radius: Floats) -> Floats:
        """The factor by which a place moves away from the axis."""
        if self.fisheye:
            radius = np.maximum(radius, 1e-12)
            angle = np.arctan(radius)
            return np.asarray(angle / radius * _series(angle * angle, self.terms))
        k1, k2, _, _, k3, *below = self.terms[:8]
        return _series(radius * radius, (k1, k2, k3)) / _series(radius * radius, tuple(below))

    def _distorted(self, ideal: Places) -> Places:
        radius = np.abs(ideal)
        moved: Places = ideal * self.radial(radius)
        if self.fisheye:
            return moved
        p1, p2, s1, s2, s3, s4 = self.terms[2:4] + self.terms[8:12]
        square, decentring = radius * radius, complex(p2, p1)
        prism = square * (complex(s1, s3) + square * complex(s2, s4))
        tangential = 2 * decentring * square + decentring.conjugate() * ideal * ideal
        return np.asarray(moved + tangential + prism)

    def _newton_step(self, ideal: Places, seen: Places, miss: Places) -> Places:
        nudged = self._distorted(ideal + np.array([[NUDGE], [NUDGE * 1j]]))
        by_x, by_y = (nudged - seen - miss) / NUDGE
        step = (miss.conj() * by_y).imag + 1j * (by_x.conj() * miss).imag  # Cramer's rule
        return np.asarray(step / (by_x.conj() * by_y).imag)

    def _untilted(self, seen: Places) -> Places:
        """A sensor that is tilted against the lens sees through a homography."""
        if not any(tilts := self.terms[12:]):
            return seen
        (cos_x, cos_y), (sin_x, sin_y) = np.cos(tilts), np.sin(tilts)
        x = seen.real / cos_x
        y = (seen.imag + sin_x * sin_y * x) / cos_y
        return np.asarray((x + 1j * y) * cos_x * cos_y / (1 - sin_y * x + sin_x * cos_y * y))


def _series(square: Floats, terms: tuple[float, ...]) -> Floats:
    total: Any = 0.0
    for term in reversed(terms):
        total = (total + term) * square
    return np.asarray(1 + total)


@lru_cache(maxsize=8)
def _unfolded(lens: Lens) -> tuple[Floats, Floats]:
    """Angles off the axis and the radii at which they land, as far as those keep growing."""
    with np.errstate(all="ignore"):
        radii = np.nan_to_num(np.tan(ANGLES) * lens.radial(np.tan(ANGLES)))
    radii = scipy.ndimage.median_filter(radii, BLIP, mode="nearest")
    falls = np.flatnonzero(radii[BLIP:] <= radii[:-BLIP])
    end = int(radii[: falls[0] + BLIP].argmax()) + 1 if len(falls) else len(radii)
    return ANGLES[:end], np.maximum.accumulate(radii[:end])
