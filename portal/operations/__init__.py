"""Running the portal: backups, the doctor, and the pages and metrics that watch it."""
