"""Parses a venue with its volume, issue and pages out of the strings that archives send."""

import re

Variables = dict[str, str]  # CSL variables.

_VOLUME_LABELS = (
    "v|vol|vols|volume|volumen|volum|volumul|vuosikerta|vsk|bd|band|jg|jahrg|jahrgang|jrg|jaargang"
    "|årg|årgang|årgång|árg|t|tom|tome|tomo|tomas|cilt|cild|jilid|roč|ročník|rocznik|letn|letnik"
    "|sv|svezak|god|évf|évfolyam|köt|kötet|köide|kd|sēj|libk|tập|т|том|τ|τόμ|τόμος|مجلد|المجلد"
    "|دوره|جلد|כרך|ปีที่|खंड|卷|巻|권|##issue\\.vol##"
)
_ISSUE_LABELS = (
    r"n(?!\d)|no|nos|nr|nro|num|núm|number|número|numéro|nº|n°|n\.º|№|iss|issue|heft|h(?=\.)|вып"
)
_PAGE_LABELS = r"pp?|pages?|págs?|ss?|с|стр|art\. no|article no|article number|article"
_PAGE = r"[A-Za-z]{0,4}\.?\d{1,9}(?:\.?[a-z]\d{0,4})?"
# Some archives turn a dash into "?".
_PAGES = rf"(?:{_PAGE}(?: ?(?:--?|[–—?]) ?{_PAGE})?|[ivxl]{{1,7}}-[ivxl]{{1,7}})"
_NUMBER = r"(?:[A-Z]{0,2}\d{1,6}[A-Za-z]{0,2}(?:[-–/]\d{1,6})?|(?-i:[IVXLC]{1,8})\b)"
_YEAR = r"(?:1[89]|20)\d\d"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = rf"(?:{_MONTH} )?{_YEAR}(?:-\d\d){{0,2}}(?: {_MONTH}(?: \d\d?\b(?=[;,]))?)?"
_GAP = r"[ ,.;:]*+"
_VOLUME = (
    rf"(?:(?:{_VOLUME_LABELS})[.: ] ?(?P<volume>{_NUMBER})"
    # A range is a page range, unless an issue or pages follow it.
    rf"|(?P<bare_volume>\d{{1,4}}[A-Z]?|[A-E]\d{{1,3}}(?= \(\D*\d{{1,2}}\D)"
    rf"|\d{{1,3}}-\d{{1,3}}(?= ?\((?!{_YEAR})| ?\. pp)))(?![-–?\w])"
)
_ISSUE = (
    # Without a volume, "(London)" is part of the venue's name.
    rf"\((?!{_DATE}\))(?P<bare_issue>(?(volume)|(?(bare_volume)|(?=\d)))[^()]{{1,30}})\)"
    rf"|(?:{_ISSUE_LABELS})[.: ]? ?(?P<issue>S?\d(?:[^ ,;:()]*\w)?(?: suppl\w*\.?(?: ?\d+)?)?)"
    r"|(?<=\d )(?P<supplement>suppl\w*(?:\.? \d\d?\b)?)"
)
_NUMBERING = re.compile(
    r"(?:[ ,.;:]++|(?=\())"
    rf"(?:\({_DATE}\)|{_DATE}(?=[,;]|\. |\.?$))?{_GAP}"
    rf"(?:(?:{_ISSUE_LABELS})\.? ?(?P<leading_issue>\d+),? (?=vol))?"
    rf"(?:{_VOLUME})?{_GAP}"
    rf"(?:{_ISSUE})?{_GAP}"
    rf"(?:\({_DATE}\)|(?<![:.])(?<!: ){_DATE}(?=[,;:] ?\w|$))?{_GAP}"
    rf"(?:(?:(?:{_PAGE_LABELS})[.: ] ?)?(?<![^ ,.;:)])(?P<page>{_PAGES}))?{_GAP}"
    rf"(?:\({_DATE}\)|(?<= ){_DATE})?{_GAP}$",
    re.IGNORECASE,
)
_NUMBERING_GROUPS = {
    "volume": ("volume", "bare_volume"),
    "issue": ("issue", "bare_issue", "leading_issue", "supplement"),
    "page": ("page",),
}
_VOLUME_LABEL = re.compile(rf"(?:^|[\W第])(?:{_VOLUME_LABELS})(?:\W|$)", re.IGNORECASE)
_OJS_YEAR = re.compile(rf"\(\d{{4}}(?:[-/]\d{{2,4}})?\)|^{_YEAR}$")
_OJS_NUMBER = re.compile(
    r"(?<![A-Za-z\d])(?:[A-Z]?\d+[A-Za-z]{0,3}(?:[-–/]\d+)?|[IVXLC]{1,8}(?![\w.]))(?: ?\(\d+\))?"
)
_OJS_NAMED_ISSUE = re.compile(r"[ ,]+(?:[^\s.]{1,4}\.|no|nr|№) (.{1,30})", re.IGNORECASE)
_ONLY_PAGES = re.compile(rf"(?:(?:{_PAGE_LABELS})\.? ?)?({_PAGES})\.?", re.IGNORECASE)
_LABELLED_PAGES = re.compile(rf"(?:\b(?:pp?|Art\. No)\. ?|, (?=\d+[-–]\d+\.))({_PAGES})")
_ENDS_WITH_DATE = re.compile(rf"\b{_DATE}$", re.IGNORECASE)  # As in "Tides 2021;12(3):45-60".
_DOAJ_SOURCE = re.compile(
    r"(?P<venue>.+?)(?=, (?:Vol|Iss|Pp|p) )"
    r"(?:, Vol (?:Vol(?:ume)?\.? ?)?(?P<volume>[^,]*))?(?:, Iss (?P<issue>[^,]*))?"
    r"(?:, P?p (?P<page>[^,]*))? \(\d{4}\)"
)
_MAX_LABEL_LENGTH = 14


def parse_numbering(text: str) -> Variables:
    """Split text such as "Tides, 12 (3). pp. 45-60" or "Tides 2021;12(3):45-60"."""
    match = _NUMBERING.search(text, 1)
    if not match:
        return {"container-title": text}
    variables = {
        variable: next(filter(None, map(match.group, groups)), "").strip()
        for variable, groups in _NUMBERING_GROUPS.items()
    }
    if variables["page"] and match[0].strip(" .") == variables["page"] and match[0][1].isalpha():
        return {"container-title": text}  # A last word such as "CO2" is part of the name.
    if not variables["page"] and re.fullmatch(r"e\d+", variables["issue"]):
        variables["issue"], variables["page"] = "", variables["issue"]
    variables["page"] = normalize_pages(variables["page"])
    return _drop_empty({"container-title": text[: match.start()], **variables})


def parse_doaj_source(text: str) -> Variables:
    """Parse "Journal, Vol 12, Iss 3, Pp 45-60 (2021)", in which each value is free text."""
    if not (match := _DOAJ_SOURCE.fullmatch(text)):
        return {}
    variables = {name: value.strip(" -") for name, value in match.groupdict("").items()}
    variables["page"] = normalize_pages(variables["page"])
    return _drop_empty({"container-title": variables.pop("venue"), **variables})


def parse_ojs_source(text: str) -> Variables:
    """Parse "Journal; Vol. 12 No. 3 (2021): Theme; 45-60", whose labels are in any language.

    The volume always precedes the issue, so only a single number needs its label.
    """
    venue, *parts = (part.strip() for part in text.split(";"))
    if not parts or (parts[0][:1].isdigit() and _ENDS_WITH_DATE.search(venue)):
        return {}
    pages = _ONLY_PAGES.fullmatch(parts[-1]) if len(parts) > 1 else None
    issue_text = parts[0].partition(": ")[0]
    year = _OJS_YEAR.search(issue_text)
    variables = _parse_issue_label(issue_text[: year.start()] if year else issue_text)
    if not (year or pages or "volume" in variables):
        return {}
    page = normalize_pages(pages[1]) if pages else ""
    return {"container-title": venue, **_drop_empty({**variables, "page": page})}


def find_pages(text: str) -> str:
    match = _LABELLED_PAGES.search(text)
    return normalize_pages(match[1]) if match else ""


def normalize_pages(text: str) -> str:
    first_page, _, last_page = re.sub(r" ?(?:--?|[–—?]) ?", "-", text).partition("-")
    return first_page if last_page in ("", first_page) else f"{first_page}-{last_page}"


def _parse_issue_label(text: str) -> Variables:
    text = re.sub(r"\d", lambda digit: str(int(digit[0])), text.strip())  # Arabic and Thai digits.
    numbers = list(_OJS_NUMBER.finditer(text))
    if not numbers or len(text[: numbers[0].start()].strip("#")) > _MAX_LABEL_LENGTH:
        return {}
    first, rest = numbers[0][0], text[numbers[0].end() :]
    has_volume_label = _VOLUME_LABEL.search(text[: numbers[0].start()]) or _VOLUME_LABEL.match(rest)
    if not has_volume_label and " " in text[: numbers[0].start()].strip():
        return {}  # The issue's title.
    named_issue = not _VOLUME_LABEL.match(rest) and _OJS_NAMED_ISSUE.fullmatch(rest)
    if has_volume_label and named_issue:
        return {"volume": first, "issue": named_issue[1]}
    if len(numbers) > 1 and (has_volume_label or not re.fullmatch(_YEAR, numbers[1][0])):
        return {"volume": first, "issue": numbers[1][0]}
    return {"volume" if has_volume_label else "issue": first}


def _drop_empty(variables: Variables) -> Variables:
    return {variable: value for variable, value in variables.items() if value}
