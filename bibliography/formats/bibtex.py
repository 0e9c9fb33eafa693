"""Reads BibTeX and BibLaTeX."""

import re

from bibliography.formats import bibtex_names, carrying, jabref
from bibliography.formats.bibtex_syntax import Block, Parser
from bibliography.formats.dates import date_of, parse_date
from bibliography.formats.entries import Csl, Entry, Reading
from bibliography.formats.fields import (
    clean,
    distinct,
    finish,
    left_over,
    note_text,
    split_keywords,
    type_named,
    with_subtitle,
)
from bibliography.formats.source import Source
from bibliography.formats.tex_reading import from_tex
from bibliography.formats.tex_writing import title_to_tex
from bibliography.identifiers import parse_arxiv_id

# The first entry type of each is the one that we write.
KINDS = {
    "article-journal": ("article",),
    "book": ("book", "mvbook", "collection", "proceedings", "mvcollection", "reference"),
    "chapter": ("incollection", "inbook", "bookinbook", "suppbook"),
    "paper-conference": ("inproceedings", "conference"),
    "thesis": ("phdthesis", "mastersthesis", "thesis"),
    "report": ("techreport", "report", "manual"),
    "manuscript": ("unpublished",),
    "pamphlet": ("booklet",),
    "webpage": ("online", "electronic", "www"),
    "dataset": ("dataset",),
    "software": ("software",),
    "patent": ("patent",),
    "entry-encyclopedia": ("inreference",),
    "document": ("misc",),
}
# Likewise the first field of each, but see `fields_for`.
_FIELDS = {
    "container-title": ("journal", "journaltitle", "booktitle"),
    "container-title-short": ("shortjournal", "abbrev_source_title", "journal-iso"),
    "title-short": ("shorttitle",),
    "collection-title": ("series",),
    "event-title": ("eventtitle",),
    "volume": ("volume",),
    "issue": ("number", "issue"),
    "number": ("eid", "art_number", "articleno", "article-number"),
    "page": ("pages",),
    "number-of-pages": ("pagetotal", "numpages"),
    "chapter-number": ("chapter",),
    "edition": ("edition",),
    "version": ("version",),
    "publisher": ("publisher", "school", "institution"),
    "publisher-place": ("address", "location", "city"),
    "ISBN": ("isbn",),
    "ISSN": ("issn",),
    "DOI": ("doi",),
    "PMID": ("pmid", "pubmed_id"),
    "PMCID": ("pmcid",),
    "URL": ("url",),
    "language": ("language", "langid"),
    "archive": ("archive",),
    "archive_location": ("archivelocation",),
    "abstract": ("abstract",),
}
_IN_BOOK = _FIELDS | {"container-title": ("booktitle", "journal", "journaltitle")}
_NUMBERED = {"number": ("number",), "issue": ("issue",), "genre": ("type",)}
_FIELDS_BY_TYPE = {
    "book": _IN_BOOK,
    "chapter": _IN_BOOK,
    "paper-conference": _IN_BOOK,
    "entry-encyclopedia": _IN_BOOK,
    "thesis": _FIELDS | _NUMBERED | {"publisher": ("school", "institution", "publisher")},
    "report": _FIELDS | _NUMBERED | {"publisher": ("institution", "publisher", "organization")},
    "patent": _FIELDS | _NUMBERED,
}
ROLES = ("author", "editor", "translator")
VERBATIM = ("DOI", "URL")
KIND = "@"  # Among the extra fields: the entry type, where it is not the one that we would write.
THESIS_GENRES = {"mastersthesis": "Master's thesis", "phdthesis": "PhD thesis"}
_PREPRINT_TYPES = ("document", "webpage", "article-journal")  # With an arXiv id and no journal.

_TYPES = {kind: name for name, kinds in KINDS.items() for kind in kinds}
_KEYWORDS = ("keywords", "keyword", "author_keywords", "mendeley-tags", "tags")
NOTE = re.compile(r"(?:notes?|annote|annotation|comments?|review)\d*|comment-.*")
_DATABASE_NOTE = re.compile(r"cited by:? \d|export date:", re.IGNORECASE)
_INHERITED = {"editor", "year", "month", "date", "organization", "booktitle", "author"} | {
    name
    for variable, names in _FIELDS.items()
    if variable not in ("DOI", "URL", "abstract", "page", "title-short", "number-of-pages")
    for name in names
}
_ENTRY_OPENING = re.compile(
    r"@[ \t]?[A-Za-z][\w-]{0,40}\s{0,9}[{(]"
    r"(?:[^\n,{}]{0,200}+,|\s{0,99}[\w-]{1,40}\s{0,40}=)"
)
_MAX_INHERITED = 2000
_LINK_MARKUP = re.compile(r"\\url|\\(?=[_%&#~$])|[{}]")


def fields_for(kind: str) -> dict[str, tuple[str, ...]]:
    return _FIELDS_BY_TYPE.get(kind, _FIELDS)


def find_start(source: Source) -> int | None:
    """Searches the whole text, because thousands of @string lines may precede the first entry."""
    text = source.text
    for candidate in _ENTRY_OPENING.finditer(text):
        start = candidate.start()
        if start == 0 or text[start - 1].isspace() or text[start - 1] == "}":
            return start
    return None


def read(text: str) -> Reading:
    reading = Reading("BibTeX")
    parser = Parser(text, reading)
    blocks = list(parser.blocks())
    by_key = {block.key.lower(): block for block in reversed(blocks)}
    for block in blocks:
        fields = dict(block.fields)
        if wanted := fields.get("crossref", "").strip():
            if parent := by_key.get(wanted.lower()):
                fields = _inherited(parent, block.kind) | fields
            else:
                reading.warn(block.line, f"Its crossref “{wanted[:60]}” is not in the file.")
            del fields["crossref"]  # BibTeX stops at one whose parent is not exported too.
        packed = fields.pop(carrying.FIELD, "")
        entry = carrying.unpack_text(to_entry(block.kind, fields), packed)
        entry.key = block.key
        reading.add(entry, block.line, block.text)
    jabref.place(reading.entries, parser.comments)
    return reading


def to_entry(kind: str, fields: dict[str, str]) -> Entry:
    """Takes what it understands out of `fields`; the rest becomes the entry's extra fields."""
    csl: Csl = {"type": _TYPES.get(kind) or type_named(kind)}
    tex = with_subtitle(fields.pop("title", "").strip(), fields.pop("subtitle", "").strip())
    csl["title"] = clean("title", from_tex(tex))
    if "{" in tex or "$" in tex:
        tex = " ".join(tex.split())
        fields["title"] = tex if tex != title_to_tex(csl["title"]) else ""
    for role in ROLES:
        if role in fields:
            csl[role], has_others = bibtex_names.read(fields[role])
            fields[role] = bibtex_names.OTHERS if has_others else ""
    _take_dates(fields, csl)
    for variable, names in fields_for(csl["type"]).items():
        for name in names:
            if name in fields and (value := clean(variable, _text(variable, fields[name]))):
                csl[variable] = value
                del fields[name]
                break
    _complete(kind, fields, csl)
    entry = Entry(finish(csl))
    lists = [from_tex(fields.pop(name)) for name in _KEYWORDS if name in fields]
    entry.keywords = distinct(word for words in lists for word in split_keywords(words))
    if "groups" in fields:
        entry.groups = [[name] for name in distinct(fields.pop("groups").split(","))]
    for name in [name for name in fields if NOTE.fullmatch(name)]:
        # A style prints `note`, so it goes back there on export.
        note = read_note(fields[name] if name == "note" else fields.pop(name))
        if note and not _DATABASE_NOTE.match(note):
            entry.notes.append(note)
    if kind != default_kind(csl):
        fields[KIND] = kind
    entry.extra = left_over("bibtex", fields)
    return entry


def default_kind(csl: Csl) -> str:
    kind = csl.get("type", "")
    if kind == "thesis" and "master" in csl.get("genre", "").lower():
        return "mastersthesis"
    if kind in ("article-magazine", "article-newspaper"):
        return "article"
    return KINDS.get(kind, ("misc",))[0]


def is_kind_of_type(kind: str, csl_type: str) -> bool:
    """Whether the BibTeX entry type `kind` can stand for `csl_type`."""
    kind_type = _TYPES.get(kind) or type_named(kind)
    return kind_type == csl_type or (csl_type == "article" and kind_type in _PREPRINT_TYPES)


def build_eprint_fields(csl: Csl) -> dict[str, str]:
    """The fields by which bibliography styles print an arXiv preprint."""
    number = str(csl.get("number", ""))
    arxiv_id = parse_arxiv_id(number) if number.startswith("arXiv:") else ""
    return {"eprint": arxiv_id, "archiveprefix": "arXiv"} if arxiv_id else {}


def read_note(tex: str) -> str:
    paragraphs = (" ".join(from_tex(part).split()) for part in re.split(r"\n[ \t]*\n", tex))
    return note_text("\n\n".join(filter(None, paragraphs)))


def _text(variable: str, tex: str) -> str:
    return _LINK_MARKUP.sub("", tex) if variable in VERBATIM else from_tex(tex)


def _take_dates(fields: dict[str, str], csl: Csl) -> None:
    year, month, day = (from_tex(fields.pop(name, "")).strip() for name in ("year", "month", "day"))
    csl["issued"] = date_of(year, f"{month}-{day}" if month and day else month) if year else {}
    if "date" in fields:
        date = parse_date(from_tex(fields["date"]))
        if not year or str(date.get("date-parts", [[""]])[0][0]) == year:
            csl["issued"] = date
            del fields["date"]
    if month and len(csl["issued"].get("date-parts", [[]])[0]) < 2:
        fields["month"] = month  # Such as "Spring".
    if "urldate" in fields:
        csl["accessed"] = parse_date(from_tex(fields.pop("urldate")))


def _complete(kind: str, fields: dict[str, str], csl: Csl) -> None:
    """What BibTeX says only in passing."""
    if kind in THESIS_GENRES:
        csl.setdefault("genre", THESIS_GENRES[kind])
    if not csl["title"] and csl["type"] == "book":
        csl["title"] = csl.pop("container-title", "")
    if "URL" not in csl and "howpublished" in fields:
        csl["URL"] = clean("URL", _text("URL", fields["howpublished"]))
    server = fields.get("archiveprefix") or fields.get("eprinttype") or ""
    if server.lower() == "arxiv" and fields.get("eprint") and "container-title" not in csl:
        number = fields["eprint"].strip().rpartition(":")[2]
        csl["URL"] = csl.get("URL") or clean("URL", f"https://arxiv.org/abs/{number}")
        if csl["type"] in _PREPRINT_TYPES:
            csl["type"] = "article"
        if (derived := build_eprint_fields(csl)).items() <= fields.items():
            for name in derived:
                del fields[name]


def _inherited(parent: Block, kind: str) -> dict[str, str]:
    fields = {name: parent.fields[name] for name in _INHERITED if name in parent.fields}
    if "title" in parent.fields and _TYPES.get(kind) != "book":
        fields.setdefault("journal" if kind == "article" else "booktitle", parent.fields["title"])
    return {name: value for name, value in sorted(fields.items()) if len(value) <= _MAX_INHERITED}
