"""Well-known archives, with the pause between requests that each asks for."""

import re
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlsplit

from django.utils.translation import gettext, gettext_lazy
from django_stubs_ext import StrOrPromise

from core.errors import Refused

DEFAULT_DELAY = 1.0

_ARXIV_GROUPS = ("cs", "econ", "eess", "math", "physics", "q-bio", "q-fin", "stat")
_ARXIV_SUBJECT_CLASSES = {
    "cs": "AI AR CC CE CG CL CR CV CY DB DC DL DM DS ET FL GL GR GT HC IR IT LG LO MA MM MS NA NE "
    "NI OH OS PF PL RO SC SD SE SI SY",
    "econ": "EM GN TH",
    "eess": "AS IV SP SY",
    "math": "AC AG AP AT CA CO CT CV DG DS FA GM GN GR GT HO IT KT LO MG MP NA NT OA OC PR QA RA "
    "RT SG SP ST",
    "physics": "acc-ph ao-ph app-ph atm-clus atom-ph bio-ph chem-ph class-ph comp-ph data-an "
    "ed-ph flu-dyn gen-ph geo-ph hist-ph ins-det med-ph optics plasm-ph pop-ph soc-ph space-ph",
    "q-bio": "BM CB GN MN NC OT PE QM SC TO",
    "q-fin": "CP EC GN MF PM PR RM ST TR",
    "stat": "AP CO ME ML OT TH",
    "astro-ph": "CO EP GA HE IM SR",
    "cond-mat": "dis-nn mes-hall mtrl-sci other quant-gas soft stat-mech str-el supr-con",
    "nlin": "AO CD CG PS SI",
    **dict.fromkeys(("gr-qc", "hep-ex", "hep-lat", "hep-ph", "hep-th", "math-ph"), ""),
    **dict.fromkeys(("nucl-ex", "nucl-th", "quant-ph"), ""),
}
_ALL_PERIODS = ("30", "365", "all")
SETS = gettext_lazy("Sets")


@dataclass(frozen=True)
class Preset:
    name: str
    url: str
    about: StrOrPromise
    delay: float = DEFAULT_DELAY
    lag_days: int = 0  # How long after its datestamp a record may reach the feed.
    slow_periods: tuple[str, ...] = ("365", "all")  # Those that take hours if no set is chosen.
    parts_label: StrOrPromise = SETS
    parts_example: StrOrPromise = ""

    def set_spec(self, part: str) -> str:
        return part


class Arxiv(Preset):
    def set_spec(self, part: str) -> str:
        """The category cs.AI is the set cs:cs:AI, and hep-th is physics:hep-th."""
        archive, _, category = part.partition(".")
        archive = archive.lower()
        if ":" in part:
            return part
        if archive not in _ARXIV_SUBJECT_CLASSES:
            raise Refused(
                gettext("“%(part)s” is no arXiv category. They look like cs.DL, hep-th or math.")
                % {"part": part}
            )
        group = archive if archive in _ARXIV_GROUPS else "physics"
        if not category:
            return group if group == archive else f"{group}:{archive}"
        category = category.upper() if len(category) == 2 else category.lower()
        set_spec = f"{group}:{archive}:{category}"
        if category not in (subject_classes := _ARXIV_SUBJECT_CLASSES[archive].split()):
            known = ", ".join([archive, *(f"{archive}.{name}" for name in subject_classes)])
            raise Refused(
                gettext(
                    "“%(part)s” is not a known arXiv category. Choose from %(known)s. If arXiv "
                    "has added it recently, type %(set_spec)s."
                )
                % {"part": part, "known": known, "set_spec": set_spec}
            )
        return set_spec


class Zenodo(Preset):
    def set_spec(self, part: str) -> str:
        """A community's set is user-<id>; its page's address names the id too."""
        page = re.search(r"/communities/([^/?#]+)", part)
        return "user-" + (page[1] if page else part.removeprefix("user-"))


PRESETS = {
    "arxiv": Arxiv(
        "arXiv",
        "https://oaipmh.arxiv.org/oai",
        gettext_lazy("Preprints in physics, mathematics, computing and more"),
        delay=3,
        slow_periods=("all",),
        parts_label=gettext_lazy("Categories"),
        parts_example="cs.DL, stat.ML, hep-th",
    ),
    "zenodo": Zenodo(
        "Zenodo",
        "https://zenodo.org/oai2d",
        gettext_lazy("Papers, data and software, by community"),
        delay=2,
        slow_periods=_ALL_PERIODS,
        parts_label=gettext_lazy("Communities"),
        parts_example=gettext_lazy("a community's id, or the address of its page"),
    ),
    "pmc": Preset(
        "PubMed Central",
        "https://pmc.ncbi.nlm.nih.gov/api/oai/v1/mh/",
        gettext_lazy("Biomedical and life sciences articles"),
        slow_periods=_ALL_PERIODS,
    ),
    "doaj": Preset(
        "DOAJ",
        "https://doaj.org/oai.article",
        gettext_lazy("Open access articles, up to 30 days behind"),
        lag_days=31,
    ),
    "hal": Preset(
        "HAL", "https://api.archives-ouvertes.fr/oai/hal/", gettext_lazy("France's open archive")
    ),
    "datacite": Preset(
        "DataCite",
        "https://oai.datacite.org/oai",
        gettext_lazy("Research data with a DOI"),
        slow_periods=_ALL_PERIODS,
    ),
}


def polite_delay(url: str) -> float:
    return next((preset.delay for preset in _at_host_of(url)), DEFAULT_DELAY)


def lag(url: str) -> timedelta:
    return timedelta(next((preset.lag_days for preset in _at_host_of(url)), 0))


def _at_host_of(url: str) -> list[Preset]:
    host = urlsplit(url).hostname
    return [preset for preset in PRESETS.values() if urlsplit(preset.url).hostname == host]
