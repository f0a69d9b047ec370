"""What the measuring scripts share."""

from collections.abc import Iterable

from leaflens.evaluation.metrics import share_of


def show(measure: str, events: Iterable[bool]) -> None:
    """Print a row of a Markdown table: the share, its 95% interval and the count."""
    cases = list(events)
    print(f"| {measure} | {share_of(cases) if cases else ''} | {len(cases):,} |", flush=True)
