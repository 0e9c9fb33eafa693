"""A harvest is a queue of legs: lists of one set and one date window, each cheap to start again."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import pairwise

MOST_PARTS = 12


@dataclass
class Leg:
    set_spec: str = ""
    start: str = ""
    end: str = ""
    token: str = ""
    seen: int = 0
    size: int = 0  # As the archive announced it, which is only a hint.
    whole_start: str | None = None  # Of the leg that this was cut from; None if it is uncut.
    may_cut: bool = True
    is_refused: bool = False

    def request(self) -> dict[str, str]:
        if self.token:
            return {"verb": "ListRecords", "resumptionToken": self.token}
        # With both ends given they must have one granularity, and days are always legal.
        start = self.start[:10] if self.end else self.start
        chosen = {"set": self.set_spec, "from": start, "until": self.end}
        return {"verb": "ListRecords", "metadataPrefix": "oai_dc"} | {
            name: value for name, value in chosen.items() if value
        }

    def span(self, earliest: date, today: date) -> tuple[date, date]:
        first = date.fromisoformat(self.start[:10]) if self.start else earliest
        return first, date.fromisoformat(self.end) if self.end else today

    def cut(self, parts: int, earliest: date, today: date) -> list[Leg]:
        """Narrower legs that cover this one, or none if it is as narrow as can be.

        Neighbours share a day, as some servers read `until` as that day's first second.
        """
        first, last = self.span(earliest, today)
        days = (last - first).days
        parts = min(parts, MOST_PARTS, days)
        if parts < 2 or not self.may_cut:
            return []
        inner = [str(first + timedelta(days * part // parts)) for part in range(1, parts)]
        whole_start = self.start if self.whole_start is None else self.whole_start
        return [
            Leg(self.set_spec, start, end, whole_start=whole_start)
            for start, end in pairwise([self.start, *inner, self.end])
        ]

    def uncut(self) -> Leg:
        """The leg that this came from, for an archive that turns out not to honour windows."""
        return replace(Leg(self.set_spec, self.whole_start or ""), may_cut=False)

    def ends_with(self, error: str, *, as_before: bool) -> bool:
        """Whether an error in answer to its token is the list's end, rather than a lost place.

        Some servers send a token after the last record. In doubt, the list is read once more.
        """
        if error == "noRecordsMatch":
            return as_before or self.seen >= self.size
        return as_before and self.seen == self.size > 0

    def is_ignored(self, days: set[date]) -> bool:
        """Whether the archive sent days far outside the window; time zones explain a near miss."""
        first, last = self.span(date.min, date.max)
        return any((first - day).days > 2 or (day - last).days > 2 for day in days)
