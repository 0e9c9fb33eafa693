"""File formats, person names, identifiers, citation styles and matching, without Django."""
