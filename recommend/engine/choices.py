"""What can be chosen. It loads nothing heavy, so settings and pages may import it."""

import os

RECORD_METHODS = ("default", "paper")
USER_METHODS = ("default", "paper-1", "paper-2", "paper-3", "paper-4")
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# A new upload to the hub must not change what an install runs, or mix with its stored embeddings.
PINNED_REVISIONS = {DEFAULT_MODEL: "751bff37182d3f1213fa05d7196b954e230abad9"}


def chosen_model() -> str | None:
    """A name on the Hugging Face hub or a folder; None if embeddings are turned off."""
    name = os.environ.get("CYCLADES_MODEL") or DEFAULT_MODEL
    return None if name.lower() == "off" else name
