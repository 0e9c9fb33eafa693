"""Records for every folder of a library: the whole command against implicit's ALS.

Usage: recommend_batch.py DIR, in the format of `cyclades recommend batch`. Needs implicit.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from implicit.als import AlternatingLeastSquares
from support import cyclades, timed
from threadpoolctl import threadpool_limits

from recommend.engine import files

source = Path(sys.argv[1]).resolve()
held = sp.csr_matrix(files.read(source).ratings > 0, dtype=np.float32)


def als():
    with threadpool_limits(1, "blas"):  # As its documentation asks.
        model = AlternatingLeastSquares(alpha=10)
        model.fit(held, show_progress=False)
        return model.recommend(np.arange(held.shape[0]), held, N=20)


with tempfile.TemporaryDirectory() as folder, (source / "folders.jsonl").open() as lines:
    Path(folder, "records.jsonl").symlink_to(source / "records.jsonl")
    everyone = (json.dumps(json.loads(line) | {"target": True}) + "\n" for line in lines)
    Path(folder, "folders.jsonl").write_text("".join(everyone))
    for _ in "filling the embedding cache", "measuring":
        output, ours, memory = cyclades(
            os.environ, "recommend", "batch", folder, "--kind", "records"
        )
assert output.count("\n") == held.shape[0]
theirs, _ = timed(als)
print(f"{held.shape[0]:,} folders: Cyclades {ours:.1f} s, {memory} MB")
print(f"ALS {theirs:.1f} s; Cyclades takes {ours / theirs:.1f} times as long")
