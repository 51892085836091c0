"""Each module here lists its loaders by name in `DATASETS`."""
