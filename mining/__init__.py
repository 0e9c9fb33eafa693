"""Search logs, the communities of terms in them, and query expansion."""
