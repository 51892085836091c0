"""Photos and videos as a phone stores them."""

import io

import av
import numpy as np
from PIL import ExifTags, Image

HLG = "colorprim=bt2020:transfer=arib-std-b67:colormatrix=bt2020nc"


def upright_photo(image):
    """On its side, with a note to turn it."""
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(image)).save(file, "JPEG", quality=92, exif=exif)
    return file.getvalue()


def upright_video(images, rate=10, kind="mov", codec="h264", hdr=False):
    """Likewise. With `hdr`, in ten bits and marked as an iPhone's is."""
    file = io.BytesIO()
    with av.open(file, "w", kind) as video:
        stream = video.add_stream(codec, rate)
        stream.width, stream.height = images[0].shape[:2]
        if hdr:
            stream.pix_fmt, stream.options = "yuv420p10le", {"x265-params": HLG}
        stream.set_display_rotation(-90)
        for image in images:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(image)), "rgb24")
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return file.getvalue()
