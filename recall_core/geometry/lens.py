"""A lens's distortion, undone by inverting OpenCV's projection.

A place in the plane z = 1 is a complex number here, x + iy.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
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
            radius = np.abs(seen)
            ideal = seen * np.tan(np.interp(radius, radii, angles)) / np.maximum(radius, 1e-12)
            miss, rough = np.zeros_like(ideal), np.arange(len(ideal))
            for _ in range(NEWTON_STEPS):
                if not rough.size:
                    break
                landed, by_x, by_y = self.distorted(ideal[rough])
                miss[rough] = off = landed - seen[rough]
                step = (off.conj() * by_y).imag + 1j * (by_x.conj() * off).imag  # Cramer's rule
                unsettled = np.abs(off) > EXACT
                rough = rough[unsettled]
                ideal[rough] -= (step / (by_x.conj() * by_y).imag)[unsettled]
            found = (np.abs(miss) < CLOSE_ENOUGH) & (np.abs(ideal) <= np.tan(angles[-1]))
        return np.where(found, ideal, complex(np.nan, np.nan))

    def distorted(self, ideal: Places) -> tuple[Places, Places, Places]:
        """Where those places land, and the derivatives of that by x and by y."""
        points, still = np.dstack([ideal.real, ideal.imag, np.ones(len(ideal))]), np.zeros(3)
        project: Any = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        landed, jacobian = project(points, still, still, np.eye(3), np.array(self.terms))
        shift = 11 if self.fisheye else 3  # the column for a translation along x
        columns = landed.ravel(), jacobian[:, shift], jacobian[:, shift + 1]
        places, by_x, by_y = (each[::2] + 1j * each[1::2] for each in columns)
        return places, by_x, by_y


@lru_cache(maxsize=8)
def _unfolded(lens: Lens) -> tuple[Floats, Floats]:
    """Angles off the axis and the radii at which they land, as far as those keep growing."""
    if not lens.fisheye:  # only its radial terms
        lens = replace(lens, terms=(*lens.terms[:2], 0.0, 0.0, *lens.terms[4:8]))
    radii = np.nan_to_num(lens.distorted(np.tan(ANGLES) + 0j)[0].real)
    radii = scipy.ndimage.median_filter(radii, BLIP, mode="nearest")
    falls = np.flatnonzero(radii[BLIP:] <= radii[:-BLIP])
    end = int(radii[: falls[0] + BLIP].argmax()) + 1 if len(falls) else len(radii)
    return ANGLES[:end], np.maximum.accumulate(radii[:end])
