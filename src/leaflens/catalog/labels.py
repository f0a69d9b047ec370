"""What a label says by itself."""

import unicodedata


def split_label(label: str) -> tuple[str | None, str]:
    """Give the crop and condition of `crop___condition`; a plain class has no crop."""
    crop, _, condition = label.partition("___")
    return (crop, condition) if crop and condition else (None, label)


def is_healthy(label: str) -> bool:
    return match_key(split_label(label)[1]) in ("healthy", "健康")


def spaced(text: str) -> str:
    return " ".join(text.replace("_", " ").split())


def match_key(text: str) -> str:
    """The form in which names are compared."""
    # NFKC folds macOS's decomposed folder names and the full-width letters of Chinese keyboards.
    return spaced(unicodedata.normalize("NFKC", text)).casefold()
