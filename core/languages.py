"""One code for each language, however an archive spells it."""

import re
from functools import lru_cache

import pycountry


@lru_cache(maxsize=1000)
def language_code(spelling: str) -> str:
    """ "en" for "eng", "en_US" and "English"; empty for what names no language."""
    name = re.split(r"[-_;,/]", spelling.strip(), maxsplit=1)[0]
    fields = {2: ["alpha_2"], 3: ["alpha_3", "bibliographic"]}.get(len(name), ["name"])
    for field in fields:
        if language := pycountry.languages.get(**{field: name}):
            return (
                "" if language.scope == "S" else str(getattr(language, "alpha_2", language.alpha_3))
            )
    return ""


def language_name(spelling: str) -> str:
    code = language_code(spelling)
    language = pycountry.languages.get(**{f"alpha_{len(code)}": code}) if code else None
    return re.sub(r" \(.*\)", "", language.name) if language else spelling
