"""Embeddings for the commands that work on files, kept by a hash of their text."""

import hashlib
import os
import sqlite3
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from tqdm import tqdm

from recommend.engine import embedder
from recommend.engine.choices import chosen_model
from recommend.engine.vectors import Floats

CHUNK = 512


def embeddings(texts: Sequence[str], home: Path) -> Floats | None:
    """None, after saying why, if there is no model."""
    if not (name := chosen_model()) or not texts:
        return None
    keys = [
        hashlib.blake2b(f"{name}\0{text}".encode(errors="replace"), digest_size=16).digest()
        for text in texts
    ]
    with closing(sqlite3.connect(home / "embedding-cache.sqlite3", timeout=60)) as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS embedding (key BLOB PRIMARY KEY, vector BLOB)")
        wanted = dict(zip(keys, texts, strict=True))
        known = {
            key: vector for key, vector in cache.execute("SELECT * FROM embedding") if key in wanted
        }
        missing = sorted(wanted.keys() - known.keys(), key=lambda key: (len(wanted[key]), key))
        if missing:
            try:
                if not embedder.is_at_hand(folder := embedder.local_folder(name, home)):
                    embedder.download(name, folder)
                model = embedder.Embedder(folder, threads=os.cpu_count() or 1)
            except Exception as error:  # The hub's client and ONNX each have errors of their own.
                print(f"Working on terms alone, as {name} cannot be had: {error}", file=sys.stderr)
                return None
        for start in tqdm(
            range(0, len(missing), CHUNK), "Embedding", disable=None if missing else True
        ):
            chunk = missing[start : start + CHUNK]
            vectors = model.embed([wanted[key].encode(errors="replace").decode() for key in chunk])
            fresh = {key: vector.tobytes() for key, vector in zip(chunk, vectors, strict=True)}
            with cache:
                cache.executemany("INSERT OR REPLACE INTO embedding VALUES (?, ?)", fresh.items())
            known |= fresh
    joined = np.frombuffer(b"".join(known[key] for key in keys), np.float16)
    return joined.reshape(len(keys), -1).astype(np.float32)
