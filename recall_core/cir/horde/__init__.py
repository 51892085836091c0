"""Horde (Masana, Tscheschner and Veas): frozen extractors under one unified head."""
