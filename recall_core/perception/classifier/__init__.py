"""The classifier stage: from features to names, and what follows from those."""
