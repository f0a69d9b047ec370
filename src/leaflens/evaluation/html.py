"""Write a report as one self-contained HTML file, with its figures beside it as JSON."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from leaflens.datasets.photos import LabelledPhoto
from leaflens.evaluation import charts
from leaflens.evaluation.report import Report
from leaflens.imaging.loader import load_photo
from leaflens.models.model import Model

MISTAKES_SHOWN = 12
_PICTURE_SIDE = 300


def write_report(report: Report, model: Model, photos: Sequence[LabelledPhoto], file: Path) -> None:
    by_name = {photo.name: photo for photo in photos}
    wrong = [outcome for outcome in report.outcomes if not outcome.is_right]
    wrong.sort(key=lambda outcome: (outcome.status != "ok", -outcome.probability))
    mistakes = []
    for outcome in wrong[:MISTAKES_SHOWN]:
        content = by_name[outcome.photo].content()
        pictures = [load_photo(content, _PICTURE_SIDE)]
        if outcome.status != "unknown":
            pictures.append(model.heatmap(content, outcome.answer, _PICTURE_SIDE))
        mistakes.append((outcome, pictures))
    values = {"report": report, "mistakes": mistakes, "wrong": len(wrong)}
    write_page("report.html", values, report.to_dict(), file)


def write_page(template: str, values: dict[str, Any], figures: dict[str, Any], file: Path) -> None:
    pages = Environment(
        loader=PackageLoader("leaflens.evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    pages.filters |= {"jpeg": _jpeg_address, "svg": _svg_address, "percent": _percent}
    texts = {
        ".html": pages.get_template(template).render(values, charts=charts),
        ".json": json.dumps(figures, ensure_ascii=False, indent=1),
    }
    for suffix, text in texts.items():
        # A file's name need not be valid Unicode.
        file.with_suffix(suffix).write_text(text, encoding="utf-8", errors="backslashreplace")


def _jpeg_address(picture: Image.Image) -> str:
    picture.thumbnail((_PICTURE_SIDE, _PICTURE_SIDE))
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _svg_address(svg: str) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _percent(value: float | None) -> str:
    return "–" if value is None else f"{value:.1%}"
