"""The fault run: `make faults`. docs/monitoring.md says what it does and what it found."""
