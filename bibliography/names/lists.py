"""Splits text that holds several names."""

import re

from bibliography.names.csl import Name, person
from bibliography.names.initials import MAX_INITIAL_COUNT, is_initials, is_pronounceable
from bibliography.names.parsing import (
    CAPITALIZED_PARTICLES,
    CJK_LETTERS,
    MAX_LENGTH,
    SUFFIX,
    has_organisation_keyword,
    is_organisation,
    parse_name,
    strip_annotations,
)
from core.text import plain_text

_MAX_NAME_WORD_COUNT = 6
_SEPARATORS = str.maketrans("；、؛，،", ";;;,,")
_POSSIBLE_SEPARATOR = re.compile(rf"[;|&；、؛，،{CJK_LETTERS}]| (?:and|AND|et) ")
_SCOPUS_AUTHOR_ID = re.compile(r" \(\d{6,}\)")
_CONJUNCTION = re.compile(r" (?:and|AND|&) ")
_LEADING_CONJUNCTION = re.compile(r"^(?:and|&) ")
_ET_AL = re.compile(r",? (?:et\.? al\.?|and others)$")
_GROUP_AUTHOR = re.compile(r"(?:group|consortium|collaborat\w+|investigators|team)$", re.IGNORECASE)
_CJK_TEXT = re.compile(rf"[{CJK_LETTERS}, ]+")
# A complete Chinese or Korean name. Japanese "山田, 太郎" is one person and must not match twice.
_COMPLETE_CJK_NAME = re.compile(
    "[王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何高林罗羅郑鄭梁谢謝宋唐许許韩韓冯馮邓鄧曹彭曾肖"
    "蕭田董袁潘于蒋蔣蔡余杜叶葉程苏蘇魏吕呂丁任沈姚卢盧姜崔钟鍾谭譚陆陸汪范金石廖贾賈夏韦付傅方白邹孟熊"
    "秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃戴莫孔汤赖賴洪][\u4e00-\u9fff]{1,2}|[\uac00-\ud7a3]{3}"
)
_HONORIFIC = re.compile(r"\b(?:Prof|Dr|Assoc|Assist)\.(?:-Ing\.)? ")
_CASE_BOUNDARY = re.compile(
    r"(?<=[^\W\d_]{2}|.\.)(?<!\bMc)(?<!\bMac)(?<!\b[DL][aei])(?=[^\W\d_a-z])"
)


def parse_names(text: str) -> list[Name]:
    """Parse text that is a list of names, such as a table cell, whatever its separator."""
    lines = [line for part in text.split("\n") if (line := part.strip())]
    if len(lines) > 1 and all(map(_is_complete_line, lines)):
        text = ";".join(lines)
    text = _SCOPUS_AUTHOR_ID.sub("", _normalize_list(text))
    if ";" in text or "|" in text:
        texts = [name for part in _split_at_semicolons(text) for name in _split_if_list(part)]
    elif _CJK_TEXT.fullmatch(text) and not text.endswith(","):
        texts = _split_cjk_names(text)
    elif text.endswith(",") or (text.count(",") < 2 and is_organisation(text)):
        texts = _split_if_list(text)
    else:
        texts = _split_list(text)
    return _parse_all(texts)


def parse_name_field(text: str, *, drop_affiliation: bool = True) -> list[Name]:
    """Parse a field that is meant for one name, such as `dc:creator` or RIS's `AU`."""
    return _parse_all(split_name_field(text, drop_affiliation=drop_affiliation))


def split_name_field(text: str, *, drop_affiliation: bool = True) -> list[str]:
    """Return the names in a field that is meant for one. Only an unambiguous list is split."""
    if text.count(",") < 2 and not _POSSIBLE_SEPARATOR.search(text):
        text = plain_text(text)
        head, comma, _ = text.partition(",")
        if not comma or head.isalpha():
            return [text] if text else []
    parts = _split_at_semicolons(_normalize_list(text))
    if drop_affiliation and len(parts) > 1 and not is_organisation(parts[0]):
        is_inverted = "," in parts[0]
        for index, part in enumerate(parts[1:], 1):
            if _is_affiliation(part, is_inverted, parts[0]):
                parts = parts[:index]
                break
    return [name for part in parts for name in _split_if_list(part)]


def split_run_together(text: str) -> str:
    """Springer's CSV puts nothing between names: "Ada IshwellColm Drevane"."""

    def get_separator(boundary: re.Match[str]) -> str:
        before, after = text[boundary.start() - 1], text[boundary.start()]
        return ";" if before.islower() and after.isupper() else ""

    return _HONORIFIC.sub("", _CASE_BOUNDARY.sub(get_separator, text))


def _normalize_list(text: str) -> str:
    return _ET_AL.sub("", plain_text(text).translate(_SEPARATORS))


def _is_complete_line(line: str) -> bool:
    """Whether `line` starts and ends with a whole name, and so was not merely wrapped."""
    names = _split_at_semicolons(line) or [""]
    has_whole_names = all(" " in name and name.count(",") < 2 for name in (names[0], names[-1]))
    return has_whole_names and not line.endswith((",", " and", "&"))


def _split_at_semicolons(text: str) -> list[str]:
    parts = (_LEADING_CONJUNCTION.sub("", part.strip()) for part in re.split("[;|]", text))
    return [part for part in parts if part]


def _parse_all(texts: list[str]) -> list[Name]:
    """In a list in "Family INITIALS" form, "Tavares MARA" has initials too."""
    if len(texts) < 2:
        return [name for text in texts if (name := parse_name(text))]
    pairs = [text.removesuffix(".").rpartition(" ")[::2] for text in texts]
    is_vancouver = all("," not in text for text in texts) and any(
        family and is_initials(last) and (len(last) == 1 or not is_pronounceable(last))
        for family, last in pairs
    )
    names = []
    for text, (family, last) in zip(texts, pairs, strict=True):
        name = parse_name(text)
        could_be_initials = last.isupper() and last.isalpha() and len(last) <= MAX_INITIAL_COUNT
        if is_vancouver and could_be_initials and family and name.get("family") == last:
            name = person(family, last)
        names.append(name)
    return [name for name in names if name]


def _is_affiliation(text: str, is_inverted: bool, first_name: str) -> bool:
    """Whether `text` differs in form from the `first_name` of its field."""
    if _GROUP_AUTHOR.search(text):
        return False
    if _CJK_TEXT.fullmatch(text):
        return len(text) > max(len(first_name), 3) + 1 or text.endswith(("大学", "大學", "学院"))
    text = strip_annotations(text)
    return (
        has_organisation_keyword(text)
        or is_organisation(text)
        or bool(re.search(r"[@\d/]", text))
        or ("," in text) != is_inverted
        or not 2 <= len(text.replace(",", " ").split()) <= _MAX_NAME_WORD_COUNT
    )


def _split_if_list(text: str) -> list[str]:
    if _CJK_TEXT.fullmatch(text) and not text.endswith(","):
        return _split_cjk_names(text)
    if text.endswith(",") or ("," not in text and not _CONJUNCTION.search(text)):
        return [text]
    stripped = strip_annotations(text)
    names = _split_list(stripped)
    if len(names) < 2 or not all(map(_is_full_name, names)):
        return [text]
    people = [name for name in names if not is_organisation(name)]
    if len(people) < len(names):
        # "Tesk A, Weir Study Group" is a list, and "Ocean Science and Policy Group" is not.
        is_list = names[0] in people and (_has_initials(names[0]) or " and the " in text)
        return names if is_list else [text]
    if stripped.count(",") == 1 and not _CONJUNCTION.search(text):
        # "Garcia Lopez, Maria Jose" is one name, but no family name has initials in it.
        return names if _has_initials(names[0]) else [text]
    return names


def _is_full_name(text: str) -> bool:
    words = [word for word in text.replace(",", " ").split() if not SUFFIX.fullmatch(word)]
    if is_organisation(text):
        return True
    has_function_word = not {"of", "for", "the", "on"}.isdisjoint(words)
    is_long_enough = len(words) > 1 or bool(re.match(r"\w\.\w", text))
    return is_long_enough and len(words) <= _MAX_NAME_WORD_COUNT and not has_function_word


def _has_initials(text: str) -> bool:
    words = text.replace(".", ". ").split()
    is_upper_case = text.isupper()
    return any(is_initials(word) and (not is_upper_case or "." in word) for word in words)


def _split_cjk_names(text: str) -> list[str]:
    parts = [part for piece in text.split(",") if (part := piece.strip())]
    if len(parts) > 2 or (len(parts) == 2 and all(" " in part for part in parts)):
        return parts
    words = text.replace(",", " ").split()
    return words if all(map(_COMPLETE_CJK_NAME.fullmatch, words)) else [text]


def _split_list(text: str) -> list[str]:
    return [name for run in _CONJUNCTION.split(text) for name in _split_at_commas(run)]


def _split_at_commas(text: str) -> list[str]:
    """Commas may stand between names, within them, or both."""
    parts: list[str] = []
    for part in filter(None, map(str.strip, text.split(","))):
        if parts and SUFFIX.fullmatch(part) and len(parts[-1]) < MAX_LENGTH:
            parts[-1] += f" {part}"
        else:
            parts.append(part)
    if len(parts) == 2 and not _has_initials(parts[0]):
        family, given = (part.split() for part in parts)
        is_short = len(family) == 1 or len(given) == 1 or is_initials(given[-1])
        has_particle = family[0].islower() or family[0] in CAPITALIZED_PARTICLES
        if is_short or has_particle or given[-1].islower():
            return [text.rstrip(", ")]
    names: list[str] = []
    lacks_given_name = False
    for part in parts:
        words = [word for word in part.split() if not SUFFIX.fullmatch(word)]
        if lacks_given_name and (all(map(is_initials, words)) or _is_family_name(names[-1])):
            names[-1] += f", {part}"
            lacks_given_name = False
        else:
            names.append(part)
            lacks_given_name = True
    return names


def _is_family_name(text: str) -> bool:
    words = [word for word in text.split() if not word.islower()]
    if len(words) == 2 and words[0] in CAPITALIZED_PARTICLES - {"Di", "Da", "Du", "Le"}:
        return not is_initials(words[1])
    return len(words) == 1 and not re.match(r"\w\.\w", text)
