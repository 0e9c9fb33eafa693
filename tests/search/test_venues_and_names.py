from tests.support.portal import command, stock

ARTICLES = {
    "Reef fish": "Marine Biology",
    "Reef kelp": "MARINE BIOLOGY",
    "Marine reefs": "Journal of Optimisation",
}


def list_labels(person, route, **query):
    return [(choice["label"], choice["count"]) for choice in person.list(route, **query)]


def test_venue_is_a_field_a_facet_and_browsable(db, owner, tmp_path):
    path = tmp_path / "articles.ris"
    entries = (f"TY  - JOUR\nTI  - {t}\nJO  - {venue}\nER  - \n" for t, venue in ARTICLES.items())
    path.write_text("".join(entries))
    command("import", path, "--archive", "Journals")
    assert sorted(owner.finds("venue:marine")) == ["Reef fish", "Reef kelp"]
    assert owner.finds('journal:"journal of optimization" venue:optim*') == ["Marine reefs"]
    assert owner.finds("biology") == []
    facet = owner.call("GET", "records/", q="reef", facets=True)["facets"]["venue"]
    counts = [(choice["label"].lower(), choice["count"]) for choice in facet]
    assert counts == [("marine biology", 2), ("journal of optimisation", 1)]
    assert len(owner.finds("", venue=facet[0]["value"])) == 2
    expected = [("Journal of Optimisation", 1)]
    assert list_labels(owner, "browse/", by="venue", start="journ") == expected
    assert list_labels(owner, "completions/", field="venue", q="optim") == expected
    assert "?venue=Journal%20of%20Optimisation" in owner.sees("/browse/venue/")
    assert "<h1>2 results<" in owner.sees("/search/advanced/", venue="Marine Biology")

    command("import", path, "--folder", owner.folder("Own"), "--user", owner.email)
    assert [match["title"] for match in owner.list("search/", q="venue:optim*")] == ["Marine reefs"]
    assert len(owner.list("search/", q="venue:marine")) == 2


def test_harvested_isbn_is_found_but_digits_in_a_url_are_not(db, owner):
    stock(
        {"title": "Salt roads", "identifier": "urn:isbn:978-0-306-40615-7"},
        {"title": "Canals", "identifier": "https://repository.example/0306406152"},
    )
    assert owner.finds("0-306-40615-2") == ["Salt roads"]


def test_browsing_ignores_particles_and_suffixes(db, owner):
    names = ["Deemter, Kees van", "Kees van Deemter", "van Deemter, Kees", "Hal Daumé III"]
    stock(*({"title": f"Paper {index}", "creator": name} for index, name in enumerate(names)))
    expected = [("Daumé, Hal, III", 1), ("Deemter, Kees van", 3)]
    assert list_labels(owner, "browse/", by="creator", start="D") == expected
    assert list_labels(owner, "browse/", by="creator", start="Deemter, K") == expected[1:]
    for letter in "VI":
        assert list_labels(owner, "browse/", by="creator", start=letter) == []
