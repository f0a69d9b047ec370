"""How often is an unfamiliar leaf answered `ok`? python recipes/measure_left_out.py DATA

Trains short versions of the shipped recipes without some crops and diseases, and then shows them
those photos. It scores no test photos.
"""

from pathlib import Path

from build_crops import HERE, SEED, run_in_data_folder, split_all, tune
from figures import show

from leaflens.catalog import is_healthy
from leaflens.models.decision import decide
from leaflens.models.folder import load
from leaflens.training.finetuning.pipeline import tune_backbone
from leaflens.training.recipe import load_recipe
from leaflens.training.refit import fit_on_backbone
from leaflens.training.run import Run
from leaflens.training.trained import embed_all

CROPS = ("grape", "pepper", "soybean")
DISEASES = ("apple___powdery_mildew", "tomato___leaf_mold")
SHORT = {
    "crops": {"epoch_size": 4500, "stages.2.epochs": 3},
    "crops-lite": {"stages.2.epochs": 4},
}


def measure(model: str, work: Path) -> None:
    recipe = load_recipe(HERE / f"{model}.toml", SHORT[model])
    whole = split_all()
    known = whole.only(lambda photo: not photo.label.startswith(CROPS + DISEASES))
    if model == "crops":
        tuned = tune(recipe, known, work)
    else:
        tuned = tune_backbone(recipe, known, SEED, work / Run(recipe, work, SEED).key(known))
    backbone = tuned.backbone
    embeddings = embed_all(known.train, backbone), embed_all(known.validation, backbone)
    trained = fit_on_backbone(backbone, recipe, known, *embeddings, tuned.opinions)
    classifier, own = trained.classifier, trained.calibration
    # This weaker model may have set itself a stricter threshold, which would flatter the figures.
    sure = min(own.sure_probability, load(model).card.calibration.sure_probability)
    calibration = own.model_copy(update={"sure_probability": sure})
    for name in CROPS + DISEASES:
        photos = [p for p in (*whole.train, *whole.validation) if p.label.startswith(name)]
        evidence = classifier.examine(embed_all(photos, backbone))
        answers = [decide([each], classifier.labels, calibration) for each in evidence]
        show(f"`{model}`, `{name}`, `ok`", (each.status == "ok" for each in answers))
        if name in DISEASES:
            missed = (each.status == "ok" and is_healthy(each.ranking[0][0]) for each in answers)
            show(f"`{model}`, `{name}`, `ok` and healthy", missed)


def measure_both(work: Path) -> None:
    for model in SHORT:
        measure(model, work)


if __name__ == "__main__":
    run_in_data_folder(measure_both, __doc__, "build/left-out")
