"""Awareness: event icons, history, the feed and activity reports."""
