from tests.support.bibliographies import KELP, harvested
from tests.support.portal import stock, work
from tests.support.references import get_link_titles, offer_archives


def test_records_that_an_admin_separates_get_references_of_their_own(owner, admin):
    [first_id] = stock(harvested(KELP))
    [second_id] = stock(harvested(KELP.upper()), archive="Other")
    work()
    offer_archives()
    folder_id = owner.folder("Kelp", [first_id])
    item_id = owner.file(owner.folder("Later", parent=folder_id), second_id)
    assert get_link_titles(owner, folder_id) == {"Syros2018Grazing": KELP}

    for _ in range(2):
        admin.submits(f"/records/{second_id}/separate/")
        titles_by_key = get_link_titles(owner, folder_id)
        assert titles_by_key.pop("Syros2018Grazing") == KELP
        assert list(titles_by_key.values()) == [KELP.upper()]
        assert owner.call("GET", f"items/{item_id}/")["title"] == KELP.upper()
