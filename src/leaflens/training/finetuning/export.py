"""From a trained network to the ONNX graph of a model folder."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from leaflens.models.backbone import Backbone
from leaflens.training.finetuning.embedder import Embedder
from leaflens.training.finetuning.fusing import fuse_attention
from leaflens.training.recipe import Recipe


def export_graph(embedder: Embedder, recipe: Recipe) -> Backbone:
    # Exported step by step on every device, since that is the form that `fusing` looks for.
    embedder.network.fuse_attention(False)
    with _quietly():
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
    # Counted in the graph, since timm keeps layers of its own head that are never run.
    parameters = sum(
        value.const_value.size
        for value in graph.initializers.values()
        if value.const_value is not None
    )
    return Backbone(content, recipe.preprocessing, str(recipe.backbone), parameters)


def quantise_graph(exact: Backbone, folder: Path) -> Backbone:
    """Store the weights of matrix products in 8 bits, and those of convolutions in 16."""
    source, target = folder / "exact.onnx", folder / "quantised.onnx"
    source.write_bytes(exact.graph)
    with _quietly():
        quantize_dynamic(
            source,
            target,
            op_types_to_quantize=["MatMul"],
            weight_type=QuantType.QInt8,
            per_channel=True,
            # Processors without VNNI saturate on products of full 8-bit weights.
            reduce_range=True,
        )
    model = fuse_attention(onnx.load(target))
    _halve_convolutions(model.graph)
    return replace(exact, graph=model.SerializeToString())


def _halve_convolutions(graph: onnx.GraphProto) -> None:
    """Only the file shrinks: ONNX Runtime widens the weights again, once, as it loads them."""
    kernels = {node.input[1] for node in graph.node if node.op_type == "Conv"}
    for weights in graph.initializer:
        if (name := weights.name) in kernels:
            halved = onnx.numpy_helper.to_array(weights).astype(np.float16)
            weights.CopyFrom(onnx.numpy_helper.from_array(halved, f"{name}_halved"))
            widen = onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            graph.node.insert(0, widen)


@contextmanager
def _quietly() -> Iterator[None]:
    """These tools warn of their own internals; the result is checked against PyTorch instead."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
