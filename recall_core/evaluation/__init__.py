"""How good a saved model is, on photos whose names are known."""
