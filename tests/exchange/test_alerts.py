from django.test import Client

from tests.activity.test_reports import reports
from tests.support.mailbox import text_of
from tests.support.portal import stock
from tests.support.references import offer_archives


def test_a_saved_search_alerts_once_by_report_and_by_feed(owner, teammate, project, smtp):
    stock({"title": "Old tides", "type": "article"})
    offer_archives()
    item = teammate.call(
        "POST", f"folders/{project}/items/", {"query": "tides", "filters": "type=article"}
    )["id"]
    feed = teammate.call("PUT", f"items/{item}/alert/", {"in_report": True, "feed": True})[
        "feed_url"
    ]
    assert reports(teammate, smtp) == []
    stock({"title": "New tides", "type": "article"}, {"title": "Other tides", "type": "book"})
    [text] = map(text_of, reports(teammate, smtp))
    assert ["New tides" in text, "Old tides" in text, "Other" in text] == [True, False, False]
    assert len(reports(teammate, smtp)) == 1
    entries = Client().get(feed).text
    assert entries.index("New tides") < entries.index("Old tides")

    teammate.call("POST", f"folders/{project}/leave/")
    stock({"title": "Late tides", "type": "article"})
    assert (Client().get(feed).status_code, len(reports(teammate, smtp))) == (404, 1)
