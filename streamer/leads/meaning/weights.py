"""Lays a BERT model's published weights out as an ONNX graph, in 8 bits. The usual exporters would need PyTorch."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
import onnx
from msgspec import Struct
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

LAYOUT = 1  # in the names of saved graphs: raise it when the graph changes

_FUSED = "com.microsoft"  # ONNX Runtime's own operators
_LARGEST_WEIGHT = 63  # with 127, sums of products overflow on processors without VNNI
_LARGEST_BYTE = 127


class Shape(Struct):
    """From a model's config.json."""

    model_type: Literal["bert"]
    hidden_act: Literal["gelu"]
    hidden_size: int
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float


def convert(shape: Shape, published: Path, target: Path) -> None:
    """The graph takes the `tokens` of texts of one length, and gives a vector for each token."""
    graph = _Graph(shape, {name: held.astype(np.float32, copy=False) for name, held in load_file(published).items()})
    state = graph.embeddings()
    for layer in range(shape.num_hidden_layers):
        state = graph.layer(f"encoder.layer.{layer}", state)
    tokens = helper.make_tensor_value_info("tokens", TensorProto.INT64, ["texts", "length"])
    vectors = helper.make_tensor_value_info(state, TensorProto.FLOAT, ["texts", "length", shape.hidden_size])
    whole = helper.make_graph(graph.nodes, "encoder", [tokens], [vectors], graph.constants)
    operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    onnx.save(helper.make_model(whole, opset_imports=operators, ir_version=8), target)


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, shape: Shape, weights: dict[str, NDArray[np.float32]]) -> None:
        self._shape = shape
        self._weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def embeddings(self) -> str:
        table, scales = _quantized(self._weights["embeddings.word_embeddings.weight"], _LARGEST_BYTE)
        words = self._node("Cast", self._node("Gather", table, "tokens"), to=TensorProto.FLOAT)
        words = self._node("Mul", words, self._node("Gather", scales[:, None], "tokens"))
        first_sentence = self._weights["embeddings.token_type_embeddings.weight"][0]
        places = self._weights["embeddings.position_embeddings.weight"] + first_sentence
        places_used = self._node("Slice", places, np.array([0]), self._node("Shape", "tokens", start=1))
        return self._normed("embeddings.LayerNorm", words, places_used)

    def layer(self, name: str, state: str) -> str:
        parts = [self._linear(f"{name}.attention.self.{part}", state) for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", *parts, domain=_FUSED, num_heads=self._shape.num_attention_heads)
        attended = self._linear(f"{name}.attention.output.dense", attended)
        state = self._normed(f"{name}.attention.output.LayerNorm", state, attended)
        inner = self._node("FastGelu", self._linear(f"{name}.intermediate.dense", state), domain=_FUSED)
        return self._normed(f"{name}.output.LayerNorm", state, self._linear(f"{name}.output.dense", inner))

    def _linear(self, name: str, state: str) -> str:
        matrix, scales = _quantized(self._weights[f"{name}.weight"], _LARGEST_WEIGHT)
        bias = self._weights[f"{name}.bias"]
        return self._node("DynamicQuantizeMatMul", state, matrix.T, scales, "", bias, domain=_FUSED)

    def _normed(self, name: str, state: str, change: str) -> str:
        scale, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        summed = self._node("Add", state, change)
        return self._node("LayerNormalization", summed, scale, bias, epsilon=self._shape.layer_norm_eps)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self.nodes.append(helper.make_node(operator, names, [result := f"node{len(self.nodes)}"], **attributes))
        return result

    def _constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, name := f"constant{len(self.constants)}"))
        return name


def _quantized(rows: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Whole numbers, and a scale for each row."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)) / largest, 1e-12).astype(np.float32)
    whole = np.empty(rows.shape, np.int8)
    for start in range(0, len(rows), 4096):  # the table of words would take 400 MB more at once
        whole[start : start + 4096] = np.rint(rows[start : start + 4096] / scales[start : start + 4096, None])
    return whole, scales
