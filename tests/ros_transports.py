"""Images packed as image_transport's plugins pack them."""

import gzip
import itertools
import struct

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage


def compressed(form, pixels, codec):
    """The plugin hands `pixels` to OpenCV as they are."""
    return CompressedImage(format=form, data=cv2.imencode(f".{codec}", pixels)[1].tobytes())


def stream(image, pack=gzip.compress, form="zstd"):
    name = image.encoding.encode()
    fields = image.height, image.width, image.is_bigendian, image.step, len(name)
    data = struct.pack("<IIBII", *fields) + name + pack(bytes(image.data))
    return CompressedImage(format=form, data=data)


def compressed_depth(depth, codec="png"):
    """From millimetres as integers, or from metres with the plugin's default quantisation."""
    encoding, terms = "16UC1", (np.nan, 1e30)  # left uninitialised
    if depth.dtype.kind == "f":
        encoding, terms = "32FC1", (100 * 101, 1 - 100 * 101 / 10)
        with np.errstate(all="ignore"):
            depth = np.where((depth > 0) & (depth < 10), terms[0] / depth + terms[1], 0)
    values = depth.astype(np.uint16)
    payload = rvl(values) if codec == "rvl" else cv2.imencode(".png", values)[1].tobytes()
    form = f"{encoding}; compressedDepth {codec}".strip()
    return CompressedImage(format=form, data=struct.pack("<iff", 0, *terms) + payload)


def rvl(values):
    runs = [list(run) for _, run in itertools.groupby(values.ravel().tolist(), bool)]
    runs = [[]] * bool(runs[0][0]) + runs
    numbers, previous = [], 0
    for holes, readings in itertools.zip_longest(runs[::2], runs[1::2], fillvalue=[]):
        numbers += [len(holes), len(readings)]
        for reading in readings:
            step, previous = reading - previous, reading
            numbers.append(2 * step if step >= 0 else -2 * step - 1)
    nibbles = ""
    for number in numbers:
        *low, top = reversed(f"{number:o}")
        nibbles += "".join(f"{int(digit) + 8:x}" for digit in low) + top
    words = [int(nibbles[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(nibbles), 8)]
    return struct.pack(f"<II{len(words)}I", values.shape[1], values.shape[0], *words)
