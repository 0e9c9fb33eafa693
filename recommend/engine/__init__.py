"""The mathematics of recommendation. Nothing here imports Django."""
