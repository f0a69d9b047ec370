"""Scans in plain words, for the pages and the spreadsheet."""

from collections.abc import Iterable

from leaflens.catalog import is_healthy, split_label
from leaflens.web.language import N_, translations
from leaflens.web.scans import NOT_LISTED, review_of
from leaflens.web.site import Site
from leaflens.web.storage.tables import Scan

STATUS_WORDS = {
    "ok": N_("Diagnosed"),
    "uncertain": N_("Not sure"),
    "unknown": N_("Not recognised"),
}
_REVIEW_WORDS = {"confirmed": N_("Confirmed by you"), "corrected": N_("Corrected by you")}
REASONS = {
    "close_call": N_("More than one answer fits. A closer, sharper photo may settle it."),
    "unfamiliar": N_(
        "This looks different from the photos that Leaflens learned from. "
        "It may be a problem that it does not know."
    ),
    "one_condition": N_(
        "Leaflens knows only one condition of this crop, so it cannot rule out the others."
    ),
    "other_crop": N_(
        "This does not look like the crop that you chose. Check the crop and try again."
    ),
    "photos_disagree": N_(
        "The photos point to different answers. Send photos of one plant and one problem."
    ),
    "odd_photo": N_(
        "Some photos look healthy, but Leaflens does not recognise another, "
        "which may show a disease. Take that one again, or leave it out if it shows no leaf."
    ),
    "not_recognised": N_(
        "Leaflens found no leaf that it knows. The photo may be blurred or too far away, "
        "or show another kind of plant."
    ),
    "crop_not_listed": N_(
        "Leaflens has not learned your crop, so any answer would be wrong. "
        "Show the photo to your local extension service."
    ),
}


def kind_of(label: str) -> str:
    """A plain class, such as a cultivar, is neither healthy nor a disease."""
    if is_healthy(label):
        return "healthy"
    return "disease" if split_label(label)[0] else "class"


class Wording:
    def __init__(self, site: Site, language: str) -> None:
        self._site, self._language = site, language
        self.translate = translations(language).gettext

    def label(self, model: str, label: str) -> str:
        if label == NOT_LISTED:
            return self.translate(N_("Something else"))
        return self._site.catalog(model).name(label, self._language)

    def crop(self, model: str, crop: str | None) -> str:
        return self._site.catalog(model).crop_name(crop, self._language) if crop else ""

    def by_crop(self, model: str, labels: Iterable[str]) -> list[tuple[str | None, list[str]]]:
        """The labels under their crops; plain classes come last, under no crop."""
        groups: dict[str | None, list[str]] = {}
        for label in sorted(labels, key=lambda label: (is_healthy(label), label)):
            groups.setdefault(split_label(label)[0], []).append(label)
        return sorted(groups.items(), key=lambda group: (group[0] is None, group[0]))

    def status(self, status: str) -> str:
        return self.translate(STATUS_WORDS[status])

    def headline(self, scan: Scan) -> str:
        label = scan.correction or scan.final_label
        return self.label(scan.model, label) if label else self.status(scan.final_status)

    def kind(self, scan: Scan) -> str:
        return kind_of(scan.final_label) if scan.final_label else scan.final_status

    def review(self, scan: Scan) -> str:
        review = review_of(scan)
        return self.translate(_REVIEW_WORDS[review]) if review else ""

    def reason(self, scan: Scan) -> str:
        return self.translate(REASONS.get(scan.reason_code or "") or scan.reason or "")
