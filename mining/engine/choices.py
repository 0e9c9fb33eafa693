"""The names of the methods, for those who need not load the mathematics."""

CLIQUES, COMPONENTS, LOUVAIN = METHODS = ("cliques", "components", "louvain")
DEFAULT_METHOD, DEFAULT_THRESHOLD, DEFAULT_SIZE = LOUVAIN, 0.1, 3
SWEEP = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7)
PAPER_THRESHOLDS = {CLIQUES: (0.3, 0.4, 0.5, 0.7), COMPONENTS: (0.0,)}

PRIVATE_BELOW = 3


def gettext_noop(label: str) -> str:
    """Marks a label for the catalogue without importing Django. The page translates it."""
    return label


BLEND, NEIGHBOURS, COMMUNITY, POPULAR = "blend", "neighbours", "community", "popular"
EXPANSIONS = {
    BLEND: gettext_noop("Near and next-near terms"),
    NEIGHBOURS: gettext_noop("Terms most often searched with it"),
    COMMUNITY: gettext_noop("Terms of its community"),
    POPULAR: gettext_noop("Most popular terms"),
}
