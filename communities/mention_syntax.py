import re
from collections.abc import Callable, Iterable

_CODE_OR_ADDRESS = r"```.*?(?:```|\Z)|`[^`\n]*`|^(?: {4}|\t)[^\n]*|://\S+"


def replace(text: str, names: Iterable[str], by: Callable[[str, str], str]) -> str:
    """Put `by(spelling, name)` in the place of each @name. Code and addresses hold none."""
    if not (longest_first := sorted(names, key=len, reverse=True)):
        return text
    choices = "|".join(f"({re.escape(name)})" for name in longest_first)
    pattern = rf"{_CODE_OR_ADDRESS}|(?<![\w/@])@(?:{choices})(?![.-]?\w)"
    return re.sub(
        pattern,
        lambda found: (
            by(found[0], longest_first[found.lastindex - 1]) if found.lastindex else found[0]
        ),
        text,
        flags=re.IGNORECASE | re.DOTALL | re.MULTILINE,
    )


def find_mention_candidates(text: str) -> list[str]:
    """Return each distinct @word outside code and addresses, except BibTeX's `@type{`."""
    pattern = rf"{_CODE_OR_ADDRESS}|(?<![\w/@])(@[^\W\d_]\w*+)(?![{{(@]|\.\w)"
    words = re.findall(pattern, text, flags=re.DOTALL | re.MULTILINE)
    return [word for word in dict.fromkeys(words) if word]
