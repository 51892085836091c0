"""Boxes, the camera model, depth, planes and places."""
