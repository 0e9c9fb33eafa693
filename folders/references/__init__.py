"""One bibliographic description and one citation key for each work in a folder tree."""
