"""Make a recipe's timm backbone."""

from typing import Any

import timm
from timm.layers.squeeze_excite import SEModule
from timm.models.vgg import VGG
from timm.models.vision_transformer import VisionTransformer
from torch import nn

import leaflens.training.finetuning.slim_inception  # noqa: F401  Registers it with timm.
from leaflens.errors import UsageError
from leaflens.models.card import Credit
from leaflens.progress import say
from leaflens.training.recipe import Recipe


def create_trunk(recipe: Recipe) -> Any:
    name, twin = str(recipe.backbone), recipe.plain_twin
    trunk = _create(name, recipe.pretrained and not twin, recipe.size, recipe.drop_path)
    if twin:
        _start_from_twin(trunk, _create(twin, recipe.pretrained, recipe.size, 0))
    if recipe.depth:
        if not isinstance(trunk, VisionTransformer) or recipe.depth > len(trunk.blocks):
            raise UsageError(f"depth needs a plain ViT with {recipe.depth} blocks, unlike {name}.")
        trunk.blocks = trunk.blocks[: recipe.depth]
    if isinstance(trunk, VGG):
        # Its dense layers are never run, and would add 480 MB to every checkpoint.
        del trunk.pre_logits
    return trunk


def credit_for(trunk: Any) -> Credit:
    config = trunk.pretrained_cfg
    return Credit(
        name=".".join(filter(None, (config["architecture"], config.get("tag")))),
        credit="Pretrained weights, through timm",
        terms=config.get("license") or "see its page in timm",
    )


def _create(name: str, pretrained: bool, size: int, drop_path: float) -> Any:
    try:
        config = timm.get_pretrained_cfg(name)
        options: dict[str, Any] = {"drop_path_rate": drop_path} if drop_path else {}
        if config and config.fixed_input_size:
            options["img_size"] = size
        return timm.create_model(name, pretrained=pretrained, num_classes=0, **options)
    except Exception as error:  # An unknown name, a failed download, an option that it lacks.
        if isinstance(error, TypeError) and "drop_path_rate" in str(error):
            say(f"{name} has no paths to drop, so drop_path is left out.")
            return _create(name, pretrained, size, 0)
        raise UsageError(f"The backbone '{name}' could not be loaded: {error}") from error


def _start_from_twin(trunk: Any, twin: Any) -> None:
    """Make a squeeze-and-excitation ResNet compute just what its plain twin does."""
    blocks = [each for each in trunk.modules() if isinstance(getattr(each, "se", None), SEModule)]
    shapes = {name: w.shape for name, w in trunk.state_dict().items() if ".se." not in name}
    if not blocks or shapes != {name: w.shape for name, w in twin.state_dict().items()}:
        raise UsageError("plain_twin must be the backbone without its squeeze-excitation gates.")
    trunk.load_state_dict(twin.state_dict(), strict=False)
    trunk.pretrained_cfg = twin.pretrained_cfg
    for block in blocks:
        # Wide open, a gate has no gradient. Half open on a doubled signal, it passes as much.
        for parameter in block.se.fc2.parameters():
            nn.init.zeros_(parameter)
        for parameter in getattr(block, "bn3", block.bn2).parameters():
            parameter.data *= 2
