"""A small catalogue on three topics that share no words."""

from itertools import combinations

WORDS = {
    "volcano": "magma caldera eruption lava tephra",
    "reef": "coral lagoon bleaching sponge atoll",
    "manuscript": "scribe parchment psalter palimpsest codex",
}


def titles(topic):
    """Ten titles, each with the topic's name and three of its words."""
    return [f"{topic} {' '.join(words)}" for words in combinations(WORDS[topic].split(), 3)]


def publish(archive):
    for topic in WORDS:
        for number, title in enumerate(titles(topic)):
            link = f"https://repository.example/{topic}/{number}"
            archive.put(
                f"{topic}-{number}", title=title, description=f"On {title}.", identifier=link
            )
