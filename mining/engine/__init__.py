"""The mathematics of log mining. It needs no database."""
