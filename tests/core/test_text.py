import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.languages import language_code
from core.text import WORD, fold, plain_text, word_groups, words


@pytest.mark.parametrize(
    ("sent", "plain"),
    [
        ("R&amp;amp;D &#8211; caf&eacute;", "R&D – café"),
        ("&lt;p&gt;One&lt;/p&gt;&lt;p&gt;two&nbsp;three&lt;/p&gt;", "One two three"),
        ('CO<sub>2</sub> in <a href="x">air</a>', "CO2 in air"),
        ("<jats:p>Hi <jats:italic>there</jats:italic></jats:p>", "Hi there"),
        ("p < 0.05 and x<a and b>y", "p < 0.05 and x<a and b>y"),
        (
            r"$a<b$ and $\langle x \rangle > 0$ in vector<T>",
            r"$a<b$ and $\langle x \rangle > 0$ in vector<T>",
        ),
        ("$<p>$ and $<a>=0$, <i>$a<b>c$</i>", "$<p>$ and $<a>=0$, $a<b>c$"),
        ("US$5<br>or US$6", "US$5 or US$6"),
        ("10<sup>-3</sup> on the 1<sup>st</sup>", "10^-3 on the 1st"),
        ("?a=1&copy=2 &notes; AT&T", "?a=1&copy=2 &notes; AT&T"),
        ("  line\n\tbreak\x1b[0m ", "line break [0m"),
        ("Mu\u0308ller", "Müller"),
    ],
)
def test_plain_text(sent, plain):
    assert plain_text(sent) == plain


@pytest.mark.parametrize("gap", [" ", "  ", "\n", "\t ", "\x00", "\x1f", "\x7f"])
@pytest.mark.parametrize("length", [2, 200])
def test_plain_text_has_single_spaces_at_any_length(gap, length):
    assert plain_text(gap.join(["word"] * length)) == " ".join(["word"] * length)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Straße, MÜLLER's Łódź", ["strasse", "muller", "lodz"]),
        ("ΣΜΎΡΝΗΣ Σμύρνης", ["σμυρνησ", "σμυρνησ"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("BERT图书ｆｉ", ["bert", "图", "书", "fi"]),
        ("co\u00adoperate—ﬁne", ["cooperate", "fine"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


@given(st.text(st.characters(blacklist_characters="'’", codec="utf-8")))
def test_the_fast_path_and_the_query_side_split_text_alike(text):
    assert words(text) == [word for group in word_groups(text) for word in group]
    assert words(text) == WORD.findall(fold(text))


def test_languages_get_one_code():
    spellings = ["en_US", "eng", "English", "ger", "deu", "pt-BR", "other", "und"]
    assert [language_code(s) for s in spellings] == ["en", "en", "en", "de", "de", "pt", "", ""]
