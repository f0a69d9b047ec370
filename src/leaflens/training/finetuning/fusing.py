"""Swap a transformer's attention for ONNX Runtime's one operator, which copies far less."""

from typing import Any

import onnx
from onnxscript.rewriter import pattern, rewrite


def fuse_attention(model: onnx.ModelProto) -> onnx.ModelProto:
    """Any other kind of attention than timm's plain one stays as it is."""
    return rewrite(model, [pattern.RewriteRule(_step_by_step, _fused)])


def _step_by_step(op: Any, packed: Any, by_head: Any, scale: Any, joined: Any) -> Any:
    heads = op.Transpose(op.Reshape(packed, by_head), perm=[2, 0, 3, 1, 4])
    query, key, value = (op.Squeeze(op.Slice(heads, [i], [i + 1], [0]), [0]) for i in range(3))
    scores = op.MatMul(op.Mul(query, scale), op.Transpose(key, perm=[0, 1, 3, 2]))
    attended = op.MatMul(op.Softmax(scores, axis=-1), value)
    return op.Reshape(op.Transpose(attended, perm=[0, 2, 1, 3]), joined)


def _fused(op: Any, packed: Any, by_head: Any, scale: Any, joined: Any) -> Any:
    return op.MultiHeadAttention(
        *op.Split(packed, axis=2, num_outputs=3, _outputs=3),
        num_heads=int(by_head.const_value.numpy()[3]),
        scale=scale.const_value.numpy().item(),
        _domain="com.microsoft",
    )
