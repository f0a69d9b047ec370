"""When a photo leaves a model torn, a look at its middle shows finer detail and less clutter."""

from PIL import Image

from leaflens.imaging.boxes import Box
from leaflens.models.card import Card
from leaflens.models.classifier import Evidence
from leaflens.models.decision import softmax

# A higher value gained nothing more on validation photos, and each look takes time.
TORN_PROBABILITY = 0.6
_MIDDLE = Box().widened(-0.175)


def wants_closer_look(card: Card, first: Evidence) -> bool:
    calibration = card.calibration
    return bool(
        card.closer_look
        and calibration.recognises(first)
        and softmax(first.logits / calibration.temperature).max() < TORN_PROBABILITY
    )


def middle_of(photo: Image.Image) -> Image.Image:
    return photo.crop(_MIDDLE.pixels(*photo.size))
