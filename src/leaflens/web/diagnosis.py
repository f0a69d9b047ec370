"""Turn uploaded photos into a stored scan."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session
from starlette.datastructures import UploadFile

from leaflens.errors import PhotoError, UsageError
from leaflens.models.model import Model
from leaflens.web.language import N_
from leaflens.web.pictures import Copies, make_copies
from leaflens.web.problems import Problem
from leaflens.web.scans import NOT_LISTED, settle
from leaflens.web.site import Site
from leaflens.web.storage.store import Store
from leaflens.web.storage.tables import Photo, Scan, User
from leaflens.web.text import clean_line, clean_note, storable

MAX_PHOTOS = 5


@dataclass(frozen=True)
class Submission:
    photos: Sequence[UploadFile]
    model: str
    crop: str
    plot: str
    note: str
    retry_key: str


def diagnose(site: Site, db: Session, user: User, submission: Submission) -> Scan:
    """Blocks; call it through `Site.work_on_photos`."""
    if not 1 <= len(submission.photos) <= MAX_PHOTOS:
        message = N_("Add 1 to %(most)s photos of one plant.")
        raise Problem(422, "photo_count", message, most=MAX_PHOTOS)
    model = site.model(submission.model)
    scan = Scan(
        id=uuid.uuid4().hex,
        user_id=user.id,
        model=model.name,
        model_fingerprint=model.fingerprint,
        stated_crop=_stated_crop(model, submission.crop),
        plot=clean_line(submission.plot),
        note=clean_note(submission.note),
    )
    uploads = [photo.file.read() for photo in submission.photos]
    scan.retry_key = _retry_key(submission.retry_key, scan, uploads)
    if earlier := _earlier_try(db, scan):
        return earlier
    names = [storable(photo.filename or "")[-255:] for photo in submission.photos]
    copies = [_copies(name, upload) for name, upload in zip(names, uploads, strict=True)]
    _judge(model, scan, uploads)
    settle(scan)
    try:
        _save(site.store, db, scan, names, copies)
    except IntegrityError:
        if earlier := _earlier_try(db, scan):  # The retry overtook the first try.
            return earlier
        raise
    return scan


def _stated_crop(model: Model, text: str) -> str | None:
    if text in ("", NOT_LISTED):
        return text or None
    try:
        return model.resolve_crop(storable(text))
    except UsageError as error:
        message = N_("This model does not know that crop.")
        detail = f"{error} Send '{NOT_LISTED}' for any other crop."
        raise Problem(422, "unknown_crop", message, detail=detail) from error


def _retry_key(key: str, scan: Scan, uploads: list[bytes]) -> str | None:
    """It covers the content, so a form that is changed and sent again makes a new scan."""
    if not key:
        return None
    photos = [hashlib.sha256(upload).hexdigest() for upload in uploads]
    content = (key, scan.model, scan.stated_crop, scan.plot, scan.note, photos)
    return hashlib.sha256(ascii(content).encode()).hexdigest()


def _earlier_try(db: Session, scan: Scan) -> Scan | None:
    if scan.retry_key is None:
        return None
    return db.scalar(select(Scan).filter_by(user_id=scan.user_id, retry_key=scan.retry_key))


def _copies(name: str, upload: bytes) -> Copies:
    try:
        return make_copies(upload)
    except PhotoError as error:
        raise _unreadable(name, str(error)) from error


def _unreadable(name: str, why: str | None) -> Problem:
    message = N_("“%(name)s” is not a photo that Leaflens can read. Choose another.")
    return Problem(422, "unreadable_photo", message, detail=why, name=name)


def _judge(model: Model, scan: Scan, uploads: list[bytes]) -> None:
    if scan.stated_crop == NOT_LISTED:
        # Any answer would be one of the model's own crops, and so certainly wrong.
        scan.status, scan.predictions = "unknown", []
        scan.reason_code, scan.reason = "crop_not_listed", "The model does not know this crop."
        return
    # The uploaded bytes, not the stored copies, so that the command line gives the same answer.
    result = model.predict_plant(uploads, crop=scan.stated_crop)
    if result.status == "error":
        raise _unreadable(result.path or "", result.reason)
    scan.status, scan.crop = result.status, result.crop
    scan.reason_code, scan.reason = result.reason_code, result.reason
    scan.predictions = [asdict(prediction) for prediction in result.predictions]


def _save(store: Store, db: Session, scan: Scan, names: list[str], copies: list[Copies]) -> None:
    """Files first and the row last, so that a scan that can be seen always has its photos."""
    try:
        for position, (name, copy) in enumerate(zip(names, copies, strict=True), start=1):
            store.photos.write(scan, position, "full", copy.full)
            store.photos.write(scan, position, "thumbnail", copy.thumbnail)
            scan.photos.append(
                Photo(
                    position=position,
                    file_name=name,
                    width=copy.width,
                    height=copy.height,
                    stored_bytes=len(copy.full) + len(copy.thumbnail),
                )
            )
        db.add(scan)
        db.commit()
    except Exception:
        db.rollback()
        store.photos.delete_scan(scan)
        raise
