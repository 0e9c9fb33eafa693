"""One folder's refresh on a large generated install.

Usage: recommend_scale.py HOME, which large_install.py has built. The peer is arxiv-sanity's way, a
LinearSVC a folder, and needs scikit-learn.
"""

import argparse
import statistics

import numpy as np
from large_install import TOPICS, open_install
from support import timed


def measure():
    from catalog.models import Record
    from folders import items
    from folders.models import Folder, Item
    from recommend import tasks
    from recommend.models import Recommendations

    folders = list(Folder.objects.filter(name="Topic", kind="private").order_by("pk"))
    print(f"{Record.objects.count():,} records, {len(folders):,} folders")
    first, _ = timed(lambda: tasks.refresh_folder.function(folders[0].pk))
    print(f"{Item.objects.count():,} items; a worker's first refresh: {first:.1f} s")
    chosen, seconds = folders[1 :: len(folders) // 15], []
    for folder in chosen:
        topic = folder.items.first().record_id % TOPICS
        items.file_record(folder.root.home_of, folder.pk, topic + TOPICS * 7)
        seconds.append(timed(lambda pk=folder.pk: tasks.refresh_folder.function(pk))[0])
        found = Recommendations.objects.get(folder=folder).lists["records"][:10]
        assert sum(entry["id"] % TOPICS == topic for entry in found) >= 8
    ours = statistics.median(seconds)
    print(f"One folder after a change: median {ours:.2f} s, slowest {max(seconds):.2f} s")

    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import LinearSVC

    texts = (
        f"{title} {abstract}"
        for title, abstract in Record.objects.order_by("pk")
        .values_list("title", "abstract")
        .iterator()
    )
    matrix = TfidfVectorizer(
        max_features=20_000, sublinear_tf=True, dtype=np.float32
    ).fit_transform(texts)

    def by_svm(folder):
        is_held = np.isin(
            np.arange(1, matrix.shape[0] + 1), list(folder.items.values_list("record", flat=True))
        )
        model = LinearSVC(class_weight="balanced", C=0.01, tol=1e-6, max_iter=10_000).fit(
            matrix, is_held
        )
        return np.argsort(-model.decision_function(matrix))[:100]

    theirs = statistics.median(
        timed(lambda folder=folder: by_svm(folder))[0] for folder in chosen[:3]
    )
    print(
        f"A LinearSVC on vectors made beforehand: median {theirs:.1f} s, ratio {theirs / ours:.0f}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home")
    open_install(parser.parse_args().home)
    measure()
