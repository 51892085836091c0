"""What carries over from one frame of a camera to the next."""
