"""Each module here lists its classes in `METHODS`, and imports torch only once it runs."""
