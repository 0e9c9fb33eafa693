"""Readers of search logs. They need no database."""
