"""Features in, a model out. The only node that writes a model."""
