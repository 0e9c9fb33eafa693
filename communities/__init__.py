"""Finding, joining and leaving communities."""
