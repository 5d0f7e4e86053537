"""Whether a sentence model is used, and which."""

from dataclasses import dataclass

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True, kw_only=True)
class MeaningSettings:
    meaning: bool = False
    """Find claims and echoes in other words and languages, with a sentence model. Slow; needs the meaning extra."""
    meaning_model: str = DEFAULT_MODEL
    """The model's name on the Hugging Face hub, or a folder that holds it."""
