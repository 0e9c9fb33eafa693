import gc


def collect_rarely() -> None:
    """Bulk work makes many short-lived lists, and by default a tenth of its time goes to scans."""
    gc.freeze()
    gc.set_threshold(50_000)


def prefer_speed() -> None:
    """Lets some tens of MB lie unused, which a process that serves pages should not."""
    gc.set_threshold(200_000)
    bytes(24 << 20)  # glibc keeps freed blocks up to the largest that it has seen; see mallopt(3).
