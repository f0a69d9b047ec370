"""Put a model's answers on labelled photos into a report."""

import statistics
import time
from collections.abc import Sequence

from leaflens.catalog import split_label
from leaflens.datasets.embedding import embed_photos
from leaflens.datasets.photos import LabelledPhoto, Skipped
from leaflens.errors import DataError
from leaflens.evaluation import metrics
from leaflens.evaluation.report import REFUSED, Outcome, Report, Share
from leaflens.models.classifier import Evidence
from leaflens.models.closer_look import wants_closer_look
from leaflens.models.model import Model
from leaflens.models.result import Result
from leaflens.parallel import map_ahead

_TIMED_PHOTOS = 9


def examine_photos(
    model: Model, photos: Sequence[LabelledPhoto]
) -> tuple[list[LabelledPhoto], list[Evidence], list[Skipped]]:
    readable, embeddings, skipped = embed_photos(photos, model.backbone)
    if not readable:
        raise DataError(f"None of the photos can be read. {skipped[0].name}: {skipped[0].reason}")
    return readable, reconsider_all(model, readable, model.classifier.examine(embeddings)), skipped


def reconsider_all(
    model: Model, photos: Sequence[LabelledPhoto], evidence: Sequence[Evidence]
) -> list[Evidence]:
    """Take the closer looks that `predict` would."""
    revised = list(evidence)
    rows = [row for row, each in enumerate(evidence) if wants_closer_look(model.card, each)]
    looks = map_ahead(lambda row: model.reconsider(photos[row].content(), evidence[row]), rows)
    for row, each in zip(rows, looks, strict=True):
        revised[row] = each
    return revised


def score(
    model: Model, photos: Sequence[LabelledPhoto], evidence: Sequence[Evidence], method: str
) -> Report:
    results = [model.answer(None, [each], crop=None, top=3) for each in evidence]
    outcomes = [_outcome(photo, result) for photo, result in zip(photos, results, strict=True)]
    accuracy = metrics.share_of(outcome.is_right for outcome in outcomes)
    sure = [outcome.is_right for outcome in outcomes if outcome.status == "ok"]
    in_top3 = (
        photo.label in [prediction.label for prediction in result.predictions]
        for photo, result in zip(photos, results, strict=True)
    )
    by_source: dict[str, list[bool]] = {}
    for photo, outcome in zip(photos, outcomes, strict=True):
        by_source.setdefault(photo.source, []).append(outcome.is_right)
    confusion, bins = metrics.confusion_of(outcomes), metrics.calibration_bins(outcomes)
    classes = metrics.class_scores(confusion)
    return Report(
        model=model.name,
        method=method,
        photos=len(photos),
        accuracy=accuracy.value,
        accuracy_interval=(accuracy.low, accuracy.high),
        top3_accuracy=metrics.share_of(in_top3).value,
        accuracy_given_crop=_accuracy_given_crop(model, photos, evidence),
        answered_ok=metrics.share_of(outcome.status == "ok" for outcome in outcomes),
        right_when_ok=metrics.share_of(sure) if sure else None,
        refused=metrics.share_of(outcome.status == "unknown" for outcome in outcomes),
        sources={source: metrics.share_of(hits) for source, hits in by_source.items()},
        classes=classes,
        macro_f1=statistics.fmean(each.f1 for each in classes),
        confusion=confusion,
        calibration_error=metrics.calibration_error(bins),
        calibration=bins,
        accuracy_by_share_answered=metrics.accuracy_by_share_answered(outcomes),
        parameters=model.card.parameters,
        size_bytes=len(model.backbone.graph) + model.classifier.size_bytes,
        latency_ms=latency_ms(model, photos),
        notes=_note_foreign_classes(model, outcomes),
        outcomes=outcomes,
    )


def _outcome(photo: LabelledPhoto, result: Result) -> Outcome:
    best = next(iter(result.predictions), None)
    return Outcome(
        photo=photo.name,
        label=photo.label,
        answer=best.label if best else REFUSED,
        probability=best.probability if best else 0,
        status=result.status,
    )


def _accuracy_given_crop(
    model: Model, photos: Sequence[LabelledPhoto], evidence: Sequence[Evidence]
) -> Share | None:
    if len(model.crops) < 2:
        return None
    return metrics.share_of(
        photo.label in model.labels
        and _outcome(photo, model.answer(None, [each], split_label(photo.label)[0], 1)).is_right
        for photo, each in zip(photos, evidence, strict=True)
    )


def latency_ms(model: Model, photos: Sequence[LabelledPhoto]) -> float:
    """From file to answer. The median leaves out the first, cold, run."""
    seconds = []
    for index in range(_TIMED_PHOTOS):
        content = photos[index * len(photos) // _TIMED_PHOTOS].content()
        started = time.perf_counter()
        model.predict(content)
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)


def _note_foreign_classes(model: Model, outcomes: Sequence[Outcome]) -> list[str]:
    foreign = sorted({outcome.label for outcome in outcomes} - set(model.labels))
    known = [outcome.is_right for outcome in outcomes if outcome.label not in foreign]
    if not foreign:
        return []
    rest = f" On its own classes, accuracy is {metrics.share_of(known)}." if known else ""
    return [f"The model does not know {', '.join(foreign)}: these photos count as wrong.{rest}"]
