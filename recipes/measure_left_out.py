"""How often is an unfamiliar leaf answered `ok`? python recipes/measure_left_out.py DATA

Trains a short version of the shipped recipe without some crops and diseases, and then shows it
their photos. It scores no test photos.
"""

from pathlib import Path

from build_crops import HERE, run_in_data_folder, split_all, tune
from figures import show

from leaflens.catalog import is_healthy
from leaflens.models.decision import decide
from leaflens.models.folder import load
from leaflens.training.recipe import load_recipe
from leaflens.training.refit import fit_on_backbone
from leaflens.training.trained import embed_all

CROPS = ("grape", "pepper", "soybean")
DISEASES = ("apple___powdery_mildew", "tomato___leaf_mold")
SHORT = {"epoch_size": 4500, "stages.2.epochs": 3}


def measure(work: Path) -> None:
    recipe = load_recipe(HERE / "crops.toml", SHORT)
    whole = split_all()
    known = whole.only(lambda photo: not photo.label.startswith(CROPS + DISEASES))
    tuned = tune(recipe, known, work)
    backbone = tuned.backbone
    embeddings = embed_all(known.train, backbone), embed_all(known.validation, backbone)
    trained = fit_on_backbone(backbone, recipe, known, *embeddings, tuned.opinions)
    classifier, own = trained.classifier, trained.calibration
    # This weaker model may have set itself a stricter threshold, which would flatter the figures.
    sure = min(own.sure_probability, load().card.calibration.sure_probability)
    calibration = own.model_copy(update={"sure_probability": sure})
    for name in CROPS + DISEASES:
        photos = [p for p in (*whole.train, *whole.validation) if p.label.startswith(name)]
        evidence = classifier.examine(embed_all(photos, backbone))
        answers = [decide([each], classifier.labels, calibration) for each in evidence]
        show(f"`{name}`, `ok`", (each.status == "ok" for each in answers))
        if name in DISEASES:
            missed = (each.status == "ok" and is_healthy(each.ranking[0][0]) for each in answers)
            show(f"`{name}`, `ok` and healthy", missed)


if __name__ == "__main__":
    run_in_data_folder(measure, __doc__, "build/left-out")
