"""An invented library to try the portal with."""
