"""An `analytic` model's lessons, kept so that copies merge in any order. See docs/fleets.md."""
