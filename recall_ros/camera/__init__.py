"""Frames in, one crop per object out."""
