"""Builds CSL names from their parts, and formats them as text."""

Name = dict[str, str]

PARTICLES = frozenset(
    """van von vom zu zur de der den del della dell' di da das do dos du la le ten ter te het 't
    af av op in und d'""".split()
)


def person(family: str, given: str = "", suffix: str = "") -> Name:
    """Lower-case words before `family`, and known particles after `given`, become particles."""
    if not family:
        family, given = given, ""
    leading_particle = trailing_particle = ""
    if " " in family and family[0].islower():
        words = family.split()
        count = next((index for index, word in enumerate(words) if not word.islower()), 0)
        leading_particle, family = " ".join(words[:count]), " ".join(words[count:])
    if " " in given and given.rpartition(" ")[2] in PARTICLES and not given.islower():
        words = given.split()
        end = max(index for index, word in enumerate(words) if word not in PARTICLES) + 1
        if words[end:] != ["in"]:  # A syllable of Korean given names: "Moon, Jae in".
            given, trailing_particle = " ".join(words[:end]), " ".join(words[end:])
    parts = {
        "family": family,
        "given": given,
        "non-dropping-particle": leading_particle,
        "dropping-particle": trailing_particle,
        "suffix": suffix,
    }
    return {part: text for part, text in parts.items() if text}


def name_text(name: Name) -> str:
    """In the order "van der Plesk, Anton, Jr."."""
    parts = family_of(name), given_of(name), name.get("suffix")
    return name.get("literal") or ", ".join(filter(None, parts))


def marked_text(name: Name) -> str:
    """As RIS has it, where a final comma marks an organisation."""
    return f"{name['literal']}," if name.get("literal") else name_text(name)


def family_of(name: Name) -> str:
    return f"{name.get('non-dropping-particle', '')} {name.get('family', '')}".strip()


def given_of(name: Name) -> str:
    return f"{name.get('given', '')} {name.get('dropping-particle', '')}".strip()
