from hypothesis import given
from hypothesis import strategies as st

from core.text import MAX_WORD_LENGTH, phrases, words
from search import stem_table
from search.analysis import get_term

pieces = st.sampled_from(
    "tides Dying skies characterizations internationalise institutionalis".split()
    + "%s | / ½ — ㍿㍿ ﷺ Ada’s_".split()
)
texts = st.lists(pieces | st.text(max_size=12) | st.sampled_from(" \n\0'")).map(" ".join)


@given(batches=st.lists(st.lists(texts, max_size=5), max_size=4), bits=st.sampled_from([1, 20]))
def test_a_batch_gets_the_stems_of_its_words_one_by_one(monkeypatch, batches, bits):
    monkeypatch.setattr(stem_table, "SLOT_BITS", bits)
    monkeypatch.setattr(stem_table, "MOST_LONG", bits)
    table = stem_table.StemTable()
    for batch in batches * 2:
        wanted = ["".join(f"{get_term(word)} " for word in words(text)) for text in batch]
        assert table.stemmed(batch) == wanted
    written = {word for batch in batches for text in batch for word in words(text)}
    assert set(table.take_new_words()) == {word[:MAX_WORD_LENGTH] for word in written}
    assert table.take_new_words() == []


@given(st.lists(texts, max_size=5))
def test_a_batch_is_folded_as_its_texts_are_one_by_one(batch):
    assert phrases(batch) == [" ".join(words(text)) for text in batch]
