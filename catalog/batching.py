"""Batches bounded by size as well as by count, because one record can be 100 times another."""

from collections.abc import Callable, Iterable, Iterator


def split_by_size[T](
    items: Iterable[T], get_size: Callable[[T], int], *, max_size: int, max_count: int
) -> Iterator[list[T]]:
    """Yield `items` in order. A batch ends with the item that takes it to `max_size`."""
    batch: list[T] = []
    batch_size = 0
    for item in items:
        batch.append(item)
        batch_size += get_size(item)
        if batch_size >= max_size or len(batch) >= max_count:
            yield batch
            batch, batch_size = [], 0
    if batch:
        yield batch
