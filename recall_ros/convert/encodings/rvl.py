"""RVL, the faster of compressedDepth's two codecs: runs of holes, and steps between readings."""

import struct

import numpy as np
from numpy.typing import NDArray

from recall_core.errors import InvalidInputError
from recall_core.media.decoding import check_pixels

_SIZE = struct.Struct("<II")
MOST_NIBBLES = 10  # per number, which holds the longest run of any image within the limit
CORRUPT = "the RVL data are corrupt or cut off"


def decode_rvl(encoded: memoryview) -> NDArray[np.uint16]:
    if len(encoded) < _SIZE.size:
        raise InvalidInputError(CORRUPT)
    width, height = _SIZE.unpack_from(encoded)
    check_pixels(width, height)
    total = width * height
    numbers = _numbers(encoded[_SIZE.size :][: 3 * total + 4])  # the most that the pixels can take

    # A run is a count of holes, a count of readings, and a step for each reading.
    quick, starts, at, done = numbers.data, [], 0, 0
    while done < total and at + 1 < len(quick):
        starts.append(at)
        done += quick[at] + quick[at + 1]
        at += 2 + quick[at + 1]
    if not total or done != total or at > len(numbers):
        raise InvalidInputError(CORRUPT)

    counts = np.add.outer(starts, [0, 1]).ravel()
    zigzag = np.delete(numbers[:at], counts)
    has_reading = np.repeat(np.tile([False, True], len(starts)), numbers[counts])
    depth = np.zeros(total, np.uint16)
    depth[has_reading] = np.cumsum((zigzag >> 1) ^ -(zigzag & 1), dtype=np.uint16)
    return depth.reshape(height, width)


def _numbers(encoded: memoryview) -> NDArray[np.int32]:
    """Each nibble has three bits of a number, lowest first, and one that says that more follow."""
    words = np.frombuffer(encoded, "<u4", len(encoded) // 4)
    octets = words.byteswap().view(np.uint8)  # a word is filled from its top
    nibbles = np.column_stack([octets >> 4, octets & 15]).ravel()
    last = np.flatnonzero(nibbles < 8)
    lengths = np.diff(last, prepend=-1)
    if (longest := lengths.max(initial=0)) > MOST_NIBBLES:
        raise InvalidInputError(CORRUPT)
    numbers = nibbles[last].astype(np.int32)
    longer = np.flatnonzero(lengths > 1)
    for back in range(1, longest):
        numbers[longer] = (numbers[longer] << 3) | (nibbles[last[longer] - back] & 7)
        longer = longer[lengths[longer] > back + 1]
    return numbers
