"""Change sequences whose order is the order of commits, and places in them."""

from django.db import transaction
from django.db.models import F

from core.models import Counter


def read(name: str) -> int:
    return Counter.objects.filter(name=name).values_list("value", flat=True).first() or 0


def write(name: str, value: int) -> None:
    Counter.objects.update_or_create(name=name, defaults={"value": value})


def lock(name: str) -> int:
    """Return the value, and keep other writers out until the caller's transaction ends.

    A database sequence hands out numbers that may commit out of order, so a follower could step
    past one for good. Numbers drawn under this lock commit in order.
    """
    return Counter.objects.select_for_update().get_or_create(name=name)[0].value


def advance(name: str, steps: int) -> None:
    Counter.objects.filter(name=name).update(value=F("value") + steps)


@transaction.atomic
def add(name: str, steps: int) -> None:
    lock(name)
    advance(name, steps)
