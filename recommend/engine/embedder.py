"""Turns texts into sentence embeddings with an ONNX model."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import numpy.typing as npt

from recommend.engine.choices import PINNED_REVISIONS

MODEL_FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
MAX_TOKENS = 64
BATCH = 32


def local_folder(name: str, home: Path) -> Path:
    is_path = name.startswith(("/", ".", "~"))
    return Path(name).expanduser() if is_path else home / "models" / name


def is_at_hand(folder: Path) -> bool:
    return all((folder / file).exists() for file in MODEL_FILES)


def download(name: str, folder: Path) -> None:
    if name.startswith(("/", ".", "~")):
        raise FileNotFoundError(f"{folder} must hold {' and '.join(MODEL_FILES)}")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    repository, _, revision = name.partition("@")
    pinned_revision = revision or PINNED_REVISIONS.get(repository)
    for file in MODEL_FILES:
        hf_hub_download(
            repository, file, revision=pinned_revision, local_dir=folder, etag_timeout=15
        )


def text_to_embed(title: str | None, abstract: str | None) -> str:
    # The model reads only the first tokens, so the rest need not be tokenised.
    return f"{title or ''}. {abstract or ''}".strip(". ")[: 10 * MAX_TOKENS]


class Embedder:
    def __init__(self, folder: Path, threads: int = 1) -> None:
        import onnxruntime
        from tokenizers import Padding, Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(folder / MODEL_FILES[1])
        tokenizer.truncation, tokenizer.padding = Truncation(MAX_TOKENS), Padding()
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(folder / MODEL_FILES[0], options)

    def embed(self, texts: Sequence[str]) -> npt.NDArray[np.float16]:
        """Rows of unit length. Texts of like length go together, to save padding."""
        order = np.argsort([len(text) for text in texts], kind="stable")
        batches = [
            self._batch([texts[i] for i in order[at : at + BATCH].tolist()])
            for at in range(0, len(texts), BATCH)
        ]
        return np.concatenate(batches)[np.argsort(order)].astype(np.float16)

    def _batch(self, texts: list[str]) -> npt.NDArray[np.float32]:
        encoded = self._tokenizer.encode_batch(texts)
        ids = np.array([text.ids for text in encoded], np.int64)
        mask = np.array([text.attention_mask for text in encoded], np.int64)
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        tokens = self._session.run(
            None, {i.name: offered[i.name] for i in self._session.get_inputs()}
        )[0]
        pooled: npt.NDArray[np.float32] = np.einsum("btd,bt->bd", tokens, mask.astype(np.float32))
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True)
