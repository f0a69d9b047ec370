"""Why an answer is not `ok`, and what would help, in words."""

from leaflens.catalog import Catalog, split_label
from leaflens.models.decision import Decision

_BETTER_PHOTO = "Take a sharp, close photo of one leaf in even light."


def explain(decision: Decision, catalog: Catalog, named_crop: str | None) -> str | None:
    if decision.reason_code is None:
        return None
    if not decision.ranking:
        return f"This is not a leaf, or not one like any that this model knows. {_BETTER_PHOTO}"
    names = [catalog.name(label) for label, _ in decision.ranking[:2]]
    crop = catalog.crop_name(split_label(decision.ranking[0][0])[0] or "").lower()
    match decision.reason_code:
        case "other_crop":
            return f"This does not look like {crop}. Check the crop, or leave it out."
        case "photos_disagree":
            return f"The photos disagree: {' or '.join(names)}. Diagnose each photo by itself."
        case "odd_photo":
            return (
                "Some photos look healthy, but another is like no leaf that the model knows, and "
                "may show a disease. Diagnose each photo by itself."
            )
        case "one_condition":
            return (
                f"This {'looks like' if decision.crop else 'may be'} {crop}, of which the model "
                f"knows only one condition ({names[0]}). It cannot tell that from any other "
                "condition of this crop; ask your local extension service."
            )
        case "unfamiliar":
            return (
                f"The nearest class is {names[0]}, but this leaf is unlike the ones that the model "
                f"learnt from: it may be another crop or condition. {_BETTER_PHOTO}"
            )
    more = "Naming the crop helps too." if crop and not named_crop else "More photos help too."
    if decision.crop:
        own = [label for label, _ in decision.ranking if split_label(label)[0] == decision.crop]
        prefix = f"{crop.capitalize()} "
        conditions = " or ".join(catalog.name(label).removeprefix(prefix) for label in own[:2])
        return f"{crop.capitalize()}; {conditions}. {_BETTER_PHOTO} {more}"
    return f"A close call: {' or '.join(names)}. {_BETTER_PHOTO} {more}"
