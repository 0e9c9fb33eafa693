def test_the_schema_lists_the_routes_and_the_docs_load_nothing_from_elsewhere(owner):
    paths = owner.call("GET", "schema/", format="json")["paths"]
    assert {"/api/v1/records/", "/api/v1/folders/{folder_id}/recommendations/"} <= set(paths)
    assert "https://" not in owner.sees("/api/v1/docs/")


def test_an_unknown_route_answers_in_json(owner):
    assert owner.attempt("GET", "nothing/").json() == {"detail": "Not found."}
