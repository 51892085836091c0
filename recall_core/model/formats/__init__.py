"""A model as bytes: on the disk, and on its way to a classifier."""
