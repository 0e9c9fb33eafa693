"""Archives and their Dublin Core records."""
