from xxhash import xxh3_64_intdigest


def fingerprint(data: bytes) -> int:
    """Fits a database's big integer. Quick rather than secret, and stored, so it never changes."""
    return xxh3_64_intdigest(data) >> 1
