"""From a trained network to the ONNX graph of a model folder."""

import logging
import warnings
from dataclasses import replace
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from leaflens.models.backbone import Backbone
from leaflens.training.finetuning.embedder import Embedder
from leaflens.training.recipe import Recipe


def export_graph(embedder: Embedder, recipe: Recipe) -> Backbone:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            embedder,
            (torch.zeros(1, recipe.size, recipe.size, 3, dtype=torch.uint8),),
            input_names=["pixels"],
            output_names=["embedding", "cells"],
            verbose=False,
        )
    assert program is not None
    graph = program.model.graph
    # The exporter notes stack traces, with this computer's paths, on every node.
    for item in (graph, *graph, *graph.inputs, *graph.initializers.values()):
        item.metadata_props.clear()
    content = program.model_proto.SerializeToString()
    parameters = sum(parameter.numel() for parameter in embedder.parameters())
    return Backbone(content, recipe.preprocessing, str(recipe.backbone), parameters)


def quantise_graph(exact: Backbone, folder: Path) -> Backbone:
    """Store the weights of matrix products, nearly all of a transformer, in 8 bits."""
    source, target = folder / "exact.onnx", folder / "quantised.onnx"
    source.write_bytes(exact.graph)
    logging.disable(logging.WARNING)  # It advises a clean-up that the exporter has done.
    try:
        quantize_dynamic(
            source,
            target,
            op_types_to_quantize=["MatMul"],
            weight_type=QuantType.QInt8,
            per_channel=True,
            # Processors without VNNI saturate on products of full 8-bit weights.
            reduce_range=True,
        )
    finally:
        logging.disable(logging.NOTSET)
    return replace(exact, graph=target.read_bytes())
