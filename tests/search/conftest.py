import pytest


def pytest_generate_tests(metafunc):
    """Every test here that has a catalogue runs on both engines, unless it is about one."""
    has_chosen = "opensearch" in metafunc.fixturenames or hasattr(metafunc.module, "ONLY_EMBEDDED")
    if "db" in metafunc.fixturenames and not has_chosen:
        engines = ["tantivy", pytest.param("opensearch", marks=pytest.mark.servers)]
        metafunc.parametrize("engine", engines, indirect=True)


@pytest.fixture(autouse=True)
def engine(request):
    name = getattr(request, "param", "tantivy")
    if name == "opensearch":
        request.getfixturevalue("opensearch")
    return name
