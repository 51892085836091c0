"""What a model's folder holds beside the current version."""
