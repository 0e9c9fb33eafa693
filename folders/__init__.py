"""The folder tree, its items, the access policy and the event log."""
