"""What spans several apps: home, search, first run and the sample library."""
