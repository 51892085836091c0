"""Crops in, features out. Pixels end here."""
