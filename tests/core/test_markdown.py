import html

import pytest

REFERENCE_LINKS = f"[a]: https://example.org/{'a' * 10_000}\n\n" + "[a] " * 2_400
PADDED_TABLE = f"{'|a' * 250}|\n{'|-' * 250}|\n" + "a\n" * 2_000


def make_nested_list(depth):
    return "".join(f"{'  ' * level}- level {level + 1}\n" for level in range(depth)) + "\nThe end"


def get_item_page(user, annotation):
    item_id = user.link(user.folder("Reading"))
    user.annotate(item_id, annotation)
    page = user.sees(f"/items/{item_id}/")
    return page.partition('<div class="prose">')[2].partition("</div>")[0]


@pytest.mark.parametrize(
    "text",
    [REFERENCE_LINKS, PADDED_TABLE, make_nested_list(21), "> " * 60 + "<b>", "a\n" * 9_000],
    ids=["links", "cells", "lists", "quotes", "lines"],
)
def test_a_text_past_a_limit_is_shown_whole_as_typed(owner, text):
    rendered = get_item_page(owner, text)
    assert html.escape(text.strip()) in rendered
    assert len(rendered) < len(html.escape(text)) + 200


@pytest.mark.parametrize("depth", [10, 20])
def test_deep_lists_are_formatted_whole(owner, depth):
    rendered = get_item_page(owner, make_nested_list(depth))
    assert rendered.count("<ul>") == depth
    assert f"level {depth}<" in rendered
    assert "<p>The end</p>" in rendered


def test_a_table_of_two_thousand_cells_is_formatted(owner):
    table = f"{'|a' * 10}|\n{'|-' * 10}|\n" + f"{'|b' * 10}|\n" * 200
    assert get_item_page(owner, table).count("<td>") == 2_000
