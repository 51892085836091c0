"""Datasets, from their download to the streams that methods learn from."""
