import pytest

from bibliography.formats.corrections import apply_corrections
from bibliography.formats.entries import Entry
from bibliography.formats.reading import read
from bibliography.formats.writing import write
from bibliography.names import name_text
from core.errors import Refused


def entries(text):
    return read(text.encode()).entries


def field(name, tex):
    return entries(f"@article{{a, {name} = {{{tex}}}}}")[0]


def written(*some):
    return "".join(write(some, "bibtex"))


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"\={2} and \=3", "2\u0304 and 3\u0304"),
        (r"M{\"o}ller, \'{e}, {\c c}, \v{S}, {\ss}, {\'\i}", "Möller, é, ç, Š, ß, í"),
        (r"80 % rye & 20\% oats", "80 % rye & 20% oats"),
        (r"$\beta$-glucan in H$_{2}$O at 4$^\circ$", "β-glucan in H₂O at 4°"),
        (r"Roots of $\frac{a}{b}$", r"Roots of $\frac{a}{b}$"),
        (r"e\({}^{\mbox{2}}\) and $$\alpha $$", "e² and α"),
        ("From $5 to $10", "From $5 to $10"),
        (r"{\em Lutra} and \textit{Meles}---``kin''", "Lutra and Meles—“kin”"),
        (r"An \unheardof command, \textonehalf{} known", r"An \unheardof command, ½ known"),
    ],
)
def test_tex_becomes_plain_text(tex, text):
    assert field("title", tex).csl["title"] == text


@pytest.mark.parametrize(
    ("tex", "names"),
    [
        ("Ada Ishwell AND Ludwig van Plesk", ["Ishwell, Ada", "van Plesk, Ludwig"]),
        ("van der Plesk, Jr., Anton", ["van der Plesk, Anton, Jr."]),
        ("{Weirs and Sluices, Ltd.} and others", ["Weirs and Sluices, Ltd."]),
        ("{Orr Tesk}, T.~P. and Ada {Orr Tesk}", ["Orr Tesk, T. P.", "Orr Tesk, Ada"]),
        ("family=Plesk, given=Anton, prefix=van, useprefix=true", ["van Plesk, Anton"]),
        ("A. Ishwell, C. Drevane", ["Ishwell, A.", "Drevane, C."]),
        (r"Fran{\c c}ois {\v S}ar", ["Šar, François"]),
    ],
)
def test_names(tex, names):
    assert [name_text(name) for name in field("author", tex).csl["author"]] == names


def test_macros_concatenation_and_crossref():
    paper, _ = entries("""
        @string{ws = "Workshop on "}
        @inproceedings(a, title = "The {"}Eel{"}" # { runs}, crossref = {P}, pages = {3--9})
        @proceedings{p, title = ws # "Weirs", year = 2004, month = mar, doi = {10.5555/p}}
    """)
    assert paper.csl == {
        "type": "paper-conference",
        "title": 'The "Eel" runs',
        "container-title": "Workshop on Weirs",
        "issued": {"date-parts": [[2004, 3]]},
        "page": "3-9",
    }


def test_a_broken_entry_costs_only_itself():
    reading = read(
        b"@book{a,\n title = {One}\n}\n@book{b, title {Two\n"
        b"@book{c,\n title = {Odd } brace},\n year = {2001}\n}\n"
        b"% @book{d, title = {Hidden}}\n@book{title = {Ask\n@ada(home)}}"
    )
    assert [(entry.line, entry.csl["title"]) for entry in reading.entries] == [
        (1, "One"),
        (5, "Odd brace"),
        (10, "Ask @ada(home)"),
    ]
    assert [problem.line for problem in reading.refused] == [4]
    assert [problem.line for problem in reading.warnings] == [5]


def test_macros_cannot_fill_the_memory():
    doubling = "".join(f"@string{{m{n + 1} = m{n} # m{n}}}\n" for n in range(60))
    with pytest.raises(Refused, match="grow too large"):
        entries('@string{m0 = "ha"}\n' + doubling)


@pytest.mark.parametrize(
    ("membership", "tree"),
    [
        (
            "groups = {Roofs}",
            "grouping:\n1 StaticGroup:Houses\\;0\\;;\n2 StaticGroup:Roofs\\;0\\;;",
        ),
        ("", "groupstree:\n1 ExplicitGroup:Houses\\;0\\;;\n2 ExplicitGroup:Ro\nofs\\;0\\;a\\;;"),
    ],
)
def test_jabref_groups(membership, tree):
    text = f"@book{{a, title = {{Moss}}, {membership}}}\n@comment{{jabref-meta: {tree}\n}}"
    assert entries(text)[0].groups == [["Houses", "Roofs"]]


def test_own_fields_come_back_to_members_only():
    (entry,) = entries(
        r"@online{k, title = {On {Gaussian} $x^2$ Eels}, note = {Mine}, file = {C:\a_b.pdf}}"
    )
    assert (entry.notes, entry.csl) == (
        ["Mine"],
        {"type": "webpage", "title": "On Gaussian x² Eels"},
    )
    title = "@online{k,\n  title = {On {Gaussian} $x^2$ Eels},\n"
    assert written(entry) == title + "  note = {Mine},\n  file = {C:\\a_b.pdf},\n}\n\n"
    assert written(entry.public()) == title + "  note = {Mine},\n}\n\n"


@pytest.mark.parametrize(
    ("title", "tex"),
    [
        ("5% & #1_a {b", r"5\% \& \#1\_a {\textbraceleft}b"),
        ("Eels and their DNA near Bergen today", "Eels and their {DNA} near {Bergen} today"),
        (r"Bounds of $\frac{n}{2}$", r"Bounds of {$\frac{n}{2}$}"),
        (r"$\input{x}$", r"\${\textbackslash}input{\textbraceleft}x{\textbraceright}\$"),
        ("Type Ⅱ（ﬁne）", "Type {II}(fine)"),
        ("5″ ⩽ 𝑥", r"5{\ensuremath{\prime\prime}} {\ensuremath{\leq}} x"),
        ("x\u0304", r"{\={x}}"),
        ("Nguyễn", r"Nguy{\~{ê}}n"),
        ("鳗（一）", "鳗（一）"),
        ("Café β", r"Caf{\'{e}} {\ensuremath{\beta}}"),
    ],
)
def test_titles_are_written_as_sound_tex(title, tex):
    assert f"  title = {{{tex}}},\n" in written(Entry({"type": "book", "title": title}))


def test_an_edit_in_another_program_wins_over_the_carried_value():
    text = written(Entry({"type": "map", "title": "Fens"}))
    assert entries(text)[0].csl["type"] == "map"
    assert entries(text.replace("@misc", "@book"))[0].csl["type"] == "book"


def test_keys_are_made_and_kept_apart():
    csl = {"title": "The eel", "author": [{"family": "Ørn"}], "issued": {"date-parts": [[2020]]}}
    text = written(Entry(csl), Entry(csl), Entry(csl, "orn2020eel-2"), Entry(csl, "a b,c"))
    keys = [entry.key for entry in entries(text)]
    assert keys == ["Orn2020Eel", "Orn2020Eel-2", "orn2020eel-2-2", "abc"]


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        ("manual", ["organization = {Weir Board}", "note = {Version 2}"]),
        ("inbook", ["author = {Tesk, Ada and others}", "chapter = {4}", "publisher = {Fen}"]),
        ("proceedings", ["booktitle = {Weirs}", "organization = {Weir Board}"]),
        ("misc", [r"howpublished = {\url{https://example.org/a}}"]),
        ("article", ["eprint = {2101.00001}", "archiveprefix = {arXiv}", "primaryclass = {cs.DL}"]),
        ("phdthesis", ["school = {Fen College}"]),
    ],
)
def test_public_entry_keeps_bibliographic_fields_only(kind, lines):
    private_fields = "annote = {secret}, file = {secret.pdf}, owner = {secret}, keywords = {secret}"
    (entry,) = entries(f"@{kind}{{k, title = {{Eels}}, {', '.join(lines)}, {private_fields}}}")
    text = written(entry.public())
    assert text.startswith(f"@{kind}{{k,")
    assert [line for line in lines if f"  {line},\n" not in text] == []
    assert "secret" not in text
    assert "cyclades" not in text


@pytest.mark.parametrize("path", ["file:///a/b.pdf", r"C:\Papers\b.pdf", "See /home/ada/b.pdf"])
def test_public_entry_has_no_file_path(path):
    (entry,) = entries(
        f"@misc{{k, title = {{Eels}}, note = {{{path}}}, howpublished = {{{path}}}}}"
    )
    assert "b.pdf" not in written(entry.public())


def test_corrections_replace_what_the_source_said():
    (entry,) = entries(
        "@manual{k, title = {Eels}, author = {Tesk, Ada and others}, year = 2001, month = {Spring}}"
    )
    corrections = {
        "type": "book",
        "author": [{"family": "Orr"}],
        "issued": {"date-parts": [[2002]]},
    }
    assert written(apply_corrections(entry, entry.csl | corrections)) == (
        "@book{k,\n  author = {Orr},\n  title = {Eels},\n  year = {2002},\n}\n\n"
    )
    assert "and others" in written(entry)
    entry.csl["type"] = "book"
    assert written(entry).startswith("@book{")


def test_thesis_genre_comes_from_the_entry_type():
    (entry,) = entries("@phdthesis{k, title = {Eels}}")
    assert entry.csl["genre"] == "PhD thesis"
    assert written(entry) == "@phdthesis{k,\n  title = {Eels},\n}\n\n"


def test_arxiv_preprint_is_written_with_its_eprint():
    url = "https://arxiv.org/abs/2101.00001"
    csl = {"type": "article", "title": "Eels", "number": "arXiv:2101.00001", "URL": url}
    text = written(Entry(csl))
    assert "  eprint = {2101.00001},\n  archiveprefix = {arXiv},\n}" in text
    assert (entries(text)[0].csl, entries(text)[0].extra) == (csl, {})


@pytest.mark.parametrize("character", "\u202c\u202a\u200e\u200d\u2060\u2066\ufe0f\xad\ue000")
def test_invisible_characters_never_reach_tex(character):
    text = f"Ee{character}ls"
    csl = {"title": text, "author": [{"family": text}], "URL": f"https://example.org/{text}"}
    own_fields = {"note": text, "howpublished": f"\\in{character}put{{x}}"}
    output = written(Entry(csl | {"type": "book"}, text, extra={"bibtex": own_fields}))
    assert output.isascii()
    assert "  title = {Eels}," in output
    assert "\\input" not in output
    assert entries(output)[0].csl["title"] == text
