"""Harvesting OAI-PMH archives into the catalogue."""
