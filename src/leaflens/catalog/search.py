"""Find the label that a person means by a name."""

from collections.abc import Iterable
from difflib import get_close_matches

from leaflens.catalog.labels import match_key, split_label
from leaflens.catalog.lookup import Catalog
from leaflens.errors import UsageError


def find_label(catalog: Catalog, text: str, labels: Iterable[str], language: str = "en") -> str:
    """The one label that the text names; otherwise a UsageError that lists the likely ones."""
    wanted = match_key(text)
    names = {label: [match_key(name) for name in catalog.known_as(label)] for label in labels}
    if text in names:
        return text
    # A bare condition counts as a name: "scab" is enough while only one crop has it.
    exact = [label for label, keys in names.items() if wanted in keys] or [
        label for label in names if wanted == match_key(split_label(label)[1])
    ]
    if len(exact) == 1:
        return exact[0]
    if exact:
        problem, choices = f"'{text}' fits more than one class. Choose one:", exact
    elif near := _near_misses(wanted, names):
        problem, choices = f"This model has no class called '{text}'. Did you mean:", near
    else:
        problem, choices = f"This model has no class called '{text}'. It has:", list(names)
    lines = [problem]
    for label in choices:
        name = catalog.name(label, language)
        lines.append(f"  {label}" if name == label else f"  {label} ({name})")
    raise UsageError("\n".join(lines))


def _near_misses(wanted: str, names: dict[str, list[str]]) -> list[str]:
    words = wanted.split()
    containing = [
        label
        for label, keys in names.items()
        if any(all(word in key for word in words) for key in keys)
    ]
    if containing:
        return containing
    close = get_close_matches(wanted, {key for keys in names.values() for key in keys}, n=4)
    return list(dict.fromkeys(label for key in close for label in names if key in names[label]))
