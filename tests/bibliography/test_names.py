import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from bibliography import names
from bibliography.formats.reading import read
from tests.bibliography.properties import property_settings


def format_names(parsed_names):
    return [names.name_text(name) for name in parsed_names]


@pytest.mark.parametrize(
    ("spellings", "expected_parts", "expected_sort_name"),
    [
        (
            ["Plesk, Kees van", "Kees van Plesk", "van Plesk, Kees"],
            ("van Plesk", "Kees"),
            "Plesk, Kees van",
        ),
        (
            ["Hal Orré III", "Orré III, Hal", "Orré, Hal, III", "Orré, III, Hal", "Hal Orré, III"],
            ("Orré", "Hal"),
            "Orré, Hal, III",
        ),
        (["R.K.Tesk", "R.K. Tesk", "Tesk R.K.", "Tesk,R.K."], ("Tesk", "R.K."), "Tesk, R.K."),
        (["ИВАНКОВ П.Л.", "П.Л.ИВАНКОВ"], ("ИВАНКОВ", "П.Л."), "ИВАНКОВ, П.Л."),
        (["Tesk JWMG"], ("Tesk", "JWMG"), "Tesk, JWMG"),
        (["Tesk ÁÖ"], ("Tesk", "ÁÖ"), "Tesk, ÁÖ"),
        (["WANG, WEI", "WEI WANG"], ("WANG", "WEI"), "WANG, WEI"),
        (["Jun CHEN", "CHEN Jun"], ("CHEN", "Jun"), "CHEN, Jun"),
        (["山田 太郎", "山田, 太郎"], ("山田", "太郎"), "山田, 太郎"),
        (
            [
                "Tesk, Anna, 1901-1980",
                "Tesk, Anna (1901-)",
                "Anna Tesk (ed.)",
                "Tesk, Anna, author",
            ],
            ("Tesk", "Anna"),
            "Tesk, Anna",
        ),
        (["Weir Study Group"], ("Weir Study Group", ""), "Weir Study Group"),
    ],
)
def test_spellings_of_one_name_agree(spellings, expected_parts, expected_sort_name):
    for text in spellings:
        assert names.split_name(text) == expected_parts, text
        assert names.format_sort_name(text) == expected_sort_name, text
        assert names.parse_name_field(text) == [names.parse_name(text)], text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("WANG, WEI", "WEI"),
        ("WANG, LI", "LI"),
        ("KIM, MIN-SU", "MIN-SU"),
        ("TESK, JC", "J. C."),
        ("Tesk JWMG", "J. W. M. G."),
        ("Tesk, Anna R", "Anna R."),
        ("Tesk, J.-P.", "J.-P."),
    ],
)
def test_expand_initials(text, expected):
    assert names.expand_initials(names.parse_name(text))["given"] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ann Smith and Bo Lee", ["Smith, Ann", "Lee, Bo"]),
        ("Smith, Ann & Lee, Bo", ["Smith, Ann", "Lee, Bo"]),
        ("Ann Smith, Bo Lee, and Cy Orr", ["Smith, Ann", "Lee, Bo", "Orr, Cy"]),
        ("Smith, Ann; Lee, Bo; and Orr, Cy", ["Smith, Ann", "Lee, Bo", "Orr, Cy"]),
        ("Smith, Ann, Lee, Bo", ["Smith, Ann", "Lee, Bo"]),
        ("Smith, A., Lee, B., et al.", ["Smith, A.", "Lee, B."]),
        ("Smith A, Lee B", ["Smith, A", "Lee, B"]),
        ("A.Smith, B.Lee", ["Smith, A.", "Lee, B."]),
        ("Ann R. Smith, Bo Lee", ["Smith, Ann R.", "Lee, Bo"]),
        ("Smith JW, Lee MARA, Orr P.", ["Smith, JW", "Lee, MARA", "Orr, P."]),
        ("Smith A, Lee B, Weir Study Group", ["Smith, A", "Lee, B", "Weir Study Group"]),
        ("Ann Smith and the Weir Study Group", ["Smith, Ann", "the Weir Study Group"]),
        ("林若川,周明岚", ["林若川", "周明岚"]),
        ("林若川；周明岚、何子远", ["林若川", "周明岚", "何子远"]),
        ("林若川，周明，何子远", ["林若川", "周明", "何子远"]),
        ("山田 太郎, 鈴木 花子", ["山田, 太郎", "鈴木, 花子"]),
        ("Food and Weir Administration", ["Food and Weir Administration"]),
        ("Ocean Science and Policy Group", ["Ocean Science and Policy Group"]),
        ("Plesk Orr, Kees van", ["Plesk Orr, Kees van"]),
    ],
)
def test_lists_are_split_in_any_field(text, expected):
    assert format_names(names.parse_names(text)) == expected
    assert format_names(names.parse_name_field(text)) == expected
    (entry,) = read(f"TY  - JOUR\nTI  - Eels\nAU  - {text}\nER  -".encode()).entries
    assert format_names(entry.csl["author"]) == expected


def test_one_name_on_each_line():
    assert format_names(names.parse_names("Ann Smith\nLee, Bo")) == ["Smith, Ann", "Lee, Bo"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Garcia Lopez, Maria Jose", ["Garcia Lopez, Maria Jose"]),
        ("Garcia Lopez, Maria J.", ["Garcia Lopez, Maria J."]),
        ("DE LA CRUZ, ANA MARIA", ["DE LA CRUZ, ANA MARIA"]),
        ("Lorca, Inés; Universidade do Litoral; Porto, Portugal", ["Lorca, Inés"]),
        ("Lorca, Inés; UFL", ["Lorca, Inés"]),
        ("Inés Lorca; Instituto do Mar", ["Inés Lorca"]),
        ("Lorca, Inés; Tavares, Rui", ["Lorca, Inés", "Tavares, Rui"]),
        ("Lorca, Inés; Weir Study Group", ["Lorca, Inés", "Weir Study Group"]),
        (
            "Ministry of Weirs, Eel Unit, North Office",
            ["Ministry of Weirs, Eel Unit, North Office"],
        ),
        ("Weirs and Sluices", ["Weirs and Sluices"]),
    ],
)
def test_name_field_is_split_only_when_unambiguous(text, expected):
    assert names.split_name_field(text) == expected


FRAGMENTS = [
    *",;|.&(){-，、 ",
    " and ",
    " van",
    "van ",
    "Jr.",
    "III",
    "Tesk",
    "AB",
    "J.",
    "林若",
    "Group",
]
texts = st.lists(st.sampled_from([*FRAGMENTS, " 1901-", " et al.", "\n"]), max_size=8).map("".join)


@property_settings(300)
@given(texts)
def test_any_text_gives_well_formed_names(text):
    parsed_names = [*names.parse_names(text), *names.parse_name_field(text)]
    for name in filter(None, [*parsed_names, names.parse_name(text)]):
        assert ("family" in name) != ("literal" in name)
        assert all(part and part == part.strip() for part in name.values())
        names.expand_initials(name)
    assert ("Tesk" in text) == ("Tesk" in str(names.parse_names(text)))


@property_settings(200)
@given(st.dictionaries(st.sampled_from(["family", "given", "suffix", "dropping-particle"]), texts))
@example({"family": " ", "given": "and {"})
def test_normalising_a_name_is_idempotent(value):
    name = names.tidy_name(value)
    assert names.tidy_name(name) == name
