"""The one parser for names of people and organisations, and for lists of them."""

from bibliography.names.csl import (
    Name,
    family_of,
    given_of,
    marked_text,
    name_text,
    person,
)
from bibliography.names.initials import expand_initials
from bibliography.names.lists import (
    parse_name_field,
    parse_names,
    split_name_field,
    split_run_together,
)
from bibliography.names.parsing import format_sort_name, parse_name, split_name, tidy_name

__all__ = [
    "Name",
    "expand_initials",
    "family_of",
    "format_sort_name",
    "given_of",
    "marked_text",
    "name_text",
    "parse_name",
    "parse_name_field",
    "parse_names",
    "person",
    "split_name",
    "split_name_field",
    "split_run_together",
    "tidy_name",
]
