"""A sentence model on the CPU. Nothing else imports the libraries of the `meaning` extra."""

import hashlib
import html
import os
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import huggingface_hub
import numpy as np
import onnxruntime
import regex
from msgspec import DecodeError, json
from safetensors import SafetensorError
from tokenizers import Tokenizer, Truncation

from streamer.errors import StreamerError
from streamer.leads.meaning.vectors import Vectors, unit
from streamer.leads.meaning.weights import LAYOUT, Shape, convert
from streamer.store.tables import in_parts

_FILES = CONFIG, TOKENIZER, WEIGHTS = "config.json", "tokenizer.json", "model.safetensors"
_MOST_TOKENS = 128
_TOKENS_AT_ONCE = 160  # more would share one 8-bit scale, and gain no speed
_MOST_CHARACTERS = 2000
_FINGERPRINT_BYTES = 1 << 20

_ADDRESS = regex.compile(r"\bRT\b:?|@\w+:?|(?:https?:|www\.|\b[a-z0-9.]{1,60}\.[a-z]{2,3}/)[!-~]*")
_HASHTAG = regex.compile(r"#(\w+)")
_SEAM = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|_")
_SHOUTED = regex.compile(r"\b\p{Lu}{4,}\b")
_PUNCTUATION = regex.compile(r"(?<!\w)[^\w$]+|[^\w%]+(?!\w)")


class SentenceModel:
    """Safe to share between threads."""

    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model on the hub, which is downloaded once."""
        folder = _folder_of(name)
        try:
            shape = json.decode((folder / CONFIG).read_bytes(), type=Shape)
            self.fingerprint = _fingerprint(folder / WEIGHTS)
            graph = _converted(shape, folder / WEIGHTS, self.fingerprint)
            tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        except (DecodeError, KeyError, SafetensorError, ValueError) as error:
            raise StreamerError(f"{name} is not a BERT sentence model, as --meaning-model needs: {error}") from None
        self.name = folder.name if Path(name).is_dir() else name
        self.dimensions = shape.hidden_size
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a thread for each batch wastes less
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str], threads: int = 1) -> Vectors:
        tokens, by_length = [self._tokenizer.encode(plain(text)).ids for text in texts], defaultdict(list)
        for position, own in enumerate(tokens):
            by_length[len(own)].append(position)
        batches = [part for length, same in by_length.items() for part in in_parts(same, _TOKENS_AT_ONCE // length)]
        vectors = np.empty((len(texts), self.dimensions), np.float32)

        def fill(batch: list[int]) -> None:
            (states,) = self._session.run(None, {"tokens": np.array([tokens[at] for at in batch], np.int64)})
            vectors[batch] = states.mean(axis=1)

        with ThreadPoolExecutor(threads, "embedder") as pool:
            list(pool.map(fill, batches))
        return unit(vectors)


def plain(text: str) -> str:
    """Its words alone. Links, names of accounts and punctuation cost time, and make unrelated posts alike."""
    text = _ADDRESS.sub(" ", html.unescape(text[:_MOST_CHARACTERS]))
    text = _HASHTAG.sub(lambda tag: " " + _SEAM.sub(" ", tag[1]), text)
    text = _SHOUTED.sub(lambda word: word[0].lower(), text)
    return " ".join(_PUNCTUATION.sub(" ", " ".join(text.split())).split())


def _folder_of(name: str) -> Path:
    if (folder := Path(name)).is_dir():
        if missing := [file for file in _FILES if not (folder / file).is_file()]:
            raise StreamerError(f"{name} lacks {missing[0]}: a model's folder holds {', '.join(_FILES)}")
        return folder
    try:
        if not all(isinstance(huggingface_hub.try_to_load_from_cache(name, file), str) for file in _FILES):
            for file in _FILES:
                huggingface_hub.hf_hub_download(name, file)
        return Path(huggingface_hub.hf_hub_download(name, CONFIG, local_files_only=True)).parent
    except Exception as error:  # the hub's library lets those of its HTTP client through
        raise StreamerError(
            f"the model {name} is no folder here, and could not be downloaded ({type(error).__name__}). Check the name"
            f" and the network, or put its {', '.join(_FILES)} in a folder and name that with --meaning-model"
        ) from None


def _fingerprint(weights: Path) -> str:
    """The same for a model wherever it is kept."""
    with weights.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _FINGERPRINT_BYTES))
        return hashlib.blake2b(file.read() + size.to_bytes(8), digest_size=8).hexdigest()


def _converted(shape: Shape, weights: Path, fingerprint: str) -> Path:
    graph = huggingface_hub.cached_assets_path("streamer", "encoders") / f"{fingerprint}-{LAYOUT}.onnx"
    if not graph.exists():
        with tempfile.TemporaryDirectory(dir=graph.parent) as scratch:
            convert(shape, weights, unfinished := Path(scratch) / graph.name)
            unfinished.replace(graph)
    return graph
