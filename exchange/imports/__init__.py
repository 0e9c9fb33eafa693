"""Bringing files and identifiers into folders and the catalogue."""
