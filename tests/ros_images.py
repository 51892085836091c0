"""One picture in each form that a camera may send it."""

import array

import cv2
import numpy as np
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, RegionOfInterest

BAYER = ("rggb", "bggr", "gbrg", "grbg")
PLANAR = ("nv12", "nv21", "nv24")


def raw(pixels, encoding, padding=0):
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=99)
    return Image(
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=int(pixels.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=array.array("B", rows.tobytes()),
    )


def yuv(rgb):
    red, green, blue = rgb.astype(float).transpose(2, 0, 1)
    luma = 16 + 0.257 * red + 0.504 * green + 0.098 * blue  # BT.601
    u = 128 - 0.148 * red - 0.291 * green + 0.439 * blue
    v = 128 + 0.439 * red - 0.368 * green - 0.071 * blue
    return luma, u, v


def planar(rgb, encoding, padding=0, spare_rows=0):
    """As V4L2 lays it out. The step and the height are the luma plane's."""
    luma, u, v = yuv(rgb)
    share = 1 if encoding == "nv24" else 2
    chroma = np.dstack([v, u] if encoding == "nv21" else [u, v])[::share, ::share]
    planes = [
        np.pad(luma, ((0, spare_rows), (0, padding))),
        np.pad(
            chroma.reshape(len(chroma), -1), ((0, spare_rows // share), (0, 2 * padding // share))
        ),
    ]
    data = array.array("B", b"".join(each.round().astype(np.uint8).tobytes() for each in planes))
    height, width = luma.shape
    return Image(height=height, width=width, encoding=encoding, step=width + padding, data=data)


def mosaic(rgb, pattern):
    samples = np.empty(rgb.shape[:2], rgb.dtype)
    for (y, x), letter in zip(np.ndindex(2, 2), pattern, strict=True):
        samples[y::2, x::2] = rgb[y::2, x::2, "rgb".index(letter)]
    return samples


def colour_forms(rgb):
    """Those that cv_bridge converts too."""
    opaque = np.full_like(rgb[..., :1], 255)
    luma, u, v = yuv(rgb)
    chroma = np.dstack([u[:, ::2], v[:, ::2]]).reshape(luma.shape)
    yuyv = np.dstack([luma, chroma]).round().astype(np.uint8)
    pixels = {
        "rgb8": rgb,
        "bgr8": rgb[..., ::-1],
        "rgba8": np.dstack([rgb, opaque]),
        "bgra8": np.dstack([rgb[..., ::-1], opaque]),
        "rgb16": rgb.astype(np.uint16) * 257,
        "yuv422_yuy2": yuyv,
        "yuv422": yuyv[..., ::-1],
    }
    pixels |= {f"bayer_{pattern}8": mosaic(rgb, pattern) for pattern in BAYER}
    return {encoding: raw(each, encoding) for encoding, each in pixels.items()}


def grey_forms(rgb):
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    return {"mono8": raw(grey, "mono8"), "mono16": raw(grey.astype(np.uint16) * 257, "mono16")}


def compressed_forms(rgb):
    return {
        kind: CompressedImage(
            format=kind, data=cv2.imencode(f".{kind}", rgb[..., ::-1])[1].tobytes()
        )
        for kind in ("jpeg", "png")
    }


def camera_info(camera):
    matrix = [camera.fx, 0.0, camera.cx, 0.0, camera.fy, camera.cy, 0.0, 0.0, 1.0]
    return CameraInfo(width=camera.width, height=camera.height, k=matrix)


def millimetres(depth):
    return raw((depth * 1000).round().astype(np.uint16), "16UC1")


def window_at(x, y):
    """A quarter of a sensor. The focal length is 600 for raw images, and 300 for rectified ones."""
    return CameraInfo(
        width=640,
        height=480,
        k=[600.0, 0.0, 320.0, 0.0, 600.0, 240.0, 0.0, 0.0, 1.0],
        p=[300.0, 0.0, 320.0, 0.0, 0.0, 300.0, 240.0, 0.0, 0.0, 0.0, 1.0, 0.0],
        roi=RegionOfInterest(x_offset=x, y_offset=y, width=320, height=240),
    )
