import pytest

from tests.support import topics
from tests.support.portal import stock


@pytest.fixture
def shelf(db):
    return {topic: stock(*topics.titles(topic), archive=topic.title()) for topic in topics.WORDS}
