"""Features in, labels out."""
