"""Wiring: settings, URLs, the Celery app, the command and its supervisor."""
