"""Refusals that pages, the API and commands each report in their own way."""


class Refused(Exception):
    """The request cannot be met. The message tells a person why, and what to do."""

    status = 400


class Forbidden(Refused):
    """The actor can see the object but may not do this to it."""

    status = 403


class Conflict(Refused):
    """The request was made against a state that has changed since."""

    status = 409


class EditConflict(Conflict):
    """Someone else saved the text first. Sending `version` with the next try overwrites theirs."""

    def __init__(self, yours: dict[str, str], theirs: dict[str, str], version: int) -> None:
        super().__init__("Someone changed this while you were editing it.")
        self.details = {"yours": yours, "theirs": theirs, "version": version}


class NeedsConfirmation(Conflict):
    """The request goes through when it is sent again with `confirm`."""


class TooOften(Refused):
    """A rate limit is reached."""

    status = 429

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Unavailable(Refused):
    """Something that the portal needs is down. The same request may work later."""

    status = 503
    retry_after = 10
