import os

from hypothesis import HealthCheck, settings


def property_settings(example_count):
    """Deterministic by default. PROPERTY_SCALE=50 runs 50 times as many random examples."""
    scale = int(os.environ.get("PROPERTY_SCALE", 1))
    return settings(
        max_examples=example_count * scale,
        deadline=None,
        derandomize=scale == 1,
        database=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
