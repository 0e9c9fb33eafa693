from tests.support.bibliographies import KELP, LIBRARY, harvested, imported
from tests.support.portal import stock, work
from tests.support.references import find_item

HEADING = "On this work in other folders"


def test_an_items_page_shows_what_the_viewer_may_read_on_the_work_elsewhere(
    owner, teammate, project
):
    imported(teammate, private := teammate.folder("Bedside"), LIBRARY)
    [record] = stock(harvested(KELP))
    work()
    item = owner.file(project, record)
    assert HEADING not in teammate.sees(f"/items/{item}/")
    restricted = owner.folder("Committee", parent=project)
    owner.call("PUT", f"folders/{restricted}/restriction/", {"admitted": []})
    owner.annotate(owner.file(restricted, record), "Reject it")
    chapter_item = teammate.file(teammate.folder("Chapter", parent=project), record)
    teammate.call("PUT", f"items/{chapter_item}/rating/", {"value": 4})
    teammate.call("PATCH", f"items/{chapter_item}/", {"tags": ["urchins"]})
    teammate.annotate(find_item(teammate, private, KELP), "My own doubts")

    def get_visible(person):
        page = person.sees(f"/items/{item}/").partition(HEADING)[2]
        texts = "Reject it", "My own doubts", "Expedition / Chapter", "4 from 1 rating", "urchins"
        return [text in page for text in texts]

    assert get_visible(owner) == [True, False, True, True, True]
    assert get_visible(teammate) == [False, True, True, True, True]
    teammate.call("DELETE", f"items/{chapter_item}/")
    assert get_visible(owner) == [True, False, False, False, False]
