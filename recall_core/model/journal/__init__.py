"""An `analytic` model's lessons as a CRDT: copies merge in any order. See docs/fleets.md."""
