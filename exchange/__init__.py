"""Bibliographic data on its way in and out."""
