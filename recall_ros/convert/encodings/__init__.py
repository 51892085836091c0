"""The pixels in an image message: its raw encodings, and the packings of image_transport."""
