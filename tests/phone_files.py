"""Photos and videos as a phone stores them."""

import io

import av
import numpy as np
from PIL import ExifTags, Image


def upright_photo(image):
    """On its side, with a note to turn it."""
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(image)).save(file, "JPEG", quality=92, exif=exif)
    return file.getvalue()


def upright_video(images, rate=10, kind="mov", codec="h264"):
    """Likewise."""
    file = io.BytesIO()
    with av.open(file, "w", kind) as video:
        stream = video.add_stream(codec, rate)
        stream.width, stream.height = images[0].shape[:2]
        stream.set_display_rotation(-90)
        for image in images:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(image)), "rgb24")
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return file.getvalue()
