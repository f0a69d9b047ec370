"""How often is an unfamiliar leaf answered `ok`? python recipes/measure_left_out.py DATA

Trains a short version of the shipped recipe without some crops and diseases, and then shows it
their photos. It scores no test photos.
"""

from pathlib import Path

from build_crops import CROPS, field_opinions, run_in_data_folder, split_all, train_backbone
from figures import show
from finishing import Exported

from leaflens.catalog import is_healthy
from leaflens.datasets.split import Split
from leaflens.models.decision import decide
from leaflens.models.folder import load
from leaflens.training.recipe import load_recipe
from leaflens.training.trained import Trained, embed_all

LEFT_CROPS = ("grape", "pepper", "soybean")
LEFT_DISEASES = ("apple___powdery_mildew", "tomato___leaf_mold")
SHORT = {"epoch_size": 100_000}


def known_part(whole: Split) -> Split:
    return whole.only(lambda photo: not photo.label.startswith(LEFT_CROPS + LEFT_DISEASES))


def measure(trained: Trained, whole: Split) -> None:
    classifier, own = trained.classifier, trained.calibration
    # This weaker model may have set itself a stricter threshold, which would flatter the figures.
    sure = min(own.sure_probability, load().card.calibration.sure_probability)
    calibration = own.model_copy(update={"sure_probability": sure})
    for name in LEFT_CROPS + LEFT_DISEASES:
        photos = [p for p in (*whole.train, *whole.validation) if p.label.startswith(name)]
        evidence = classifier.examine(embed_all(photos, trained.backbone))
        answers = [decide([each], classifier.labels, calibration) for each in evidence]
        show(f"`{name}`, `ok`", (each.status == "ok" for each in answers))
        if name in LEFT_DISEASES:
            missed = (each.status == "ok" and is_healthy(each.ranking[0][0]) for each in answers)
            show(f"`{name}`, `ok` and healthy", missed)


def train_and_measure(work: Path) -> None:
    whole = split_all()
    known = known_part(whole)
    opinions = field_opinions(known)
    learnt = train_backbone(load_recipe(CROPS, SHORT), known, opinions, work)
    measure(Exported(learnt, known, opinions, work).fit(known), whole)


if __name__ == "__main__":
    run_in_data_folder(train_and_measure, __doc__, "build/left-out")
