"""Tells which descriptions are of one work. It needs no database."""

# Increment it when a change alters keys or verdicts: stored records are then matched again.
RULES_VERSION = 2
