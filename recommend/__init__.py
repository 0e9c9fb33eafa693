"""Folder profiles and recommendations."""
