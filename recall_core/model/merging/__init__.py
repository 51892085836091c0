"""Several robots' models as one. See docs/fleets.md."""
