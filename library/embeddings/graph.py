"""Builds an int8 ONNX graph of a BERT or XLM-RoBERTa encoder from its safetensors weights, without PyTorch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

from library.embeddings.quantization import INT8_MAX, quantize_vectors

MODEL_TYPES = ("bert", "roberta", "xlm-roberta")
RUNTIME_DOMAIN = "com.microsoft"
"""The domain of ONNX Runtime's fused operators."""
OPSETS = {"": 17, RUNTIME_DOMAIN: 1}
IR_VERSION = 8
MAX_WEIGHT = 64
"""With larger int8 weights, the 16-bit sums of x86 processors without VNNI saturate."""
EMBEDDING_BLOCK_ROW_COUNT = 10_000


def build_graph(config_path: Path, weights_path: Path, output_path: Path) -> None:
    """Write a graph from `input_ids` (1 × tokens) to token embeddings, with its weights in a file beside it.

    ONNX Runtime memory-maps that file, so processes share the vocabulary's embeddings, which are most of it.
    """
    config = json.loads(config_path.read_bytes())
    for key, supported_values in (
        ("model_type", MODEL_TYPES),
        ("hidden_act", ("gelu",)),
        ("position_embedding_type", ("absolute", None)),
    ):
        if config.get(key) not in supported_values:
            raise ValueError(f"config.json has {key}={config.get(key)!r}, which needs a prebuilt ONNX graph.")
    with safe_open(weights_path, framework="numpy") as weights:
        model = _GraphBuilder(config, weights).build_model()
    onnx.save_model(model, output_path, save_as_external_data=True, location=f"{output_path.name}.data")


class _GraphBuilder:
    """Each `_add_*` method appends nodes or a constant to the graph, and returns the name of its output."""

    def __init__(self, config: dict[str, Any], weights: Any) -> None:
        self._config, self._weights = config, weights
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def build_model(self) -> onnx.ModelProto:
        hidden = self._add_embeddings()
        for index in range(self._config["num_hidden_layers"]):
            hidden = self._add_layer(hidden, f"encoder.layer.{index}")
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])],
            [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, [1, "tokens", self._config["hidden_size"]])],
            self._constants,
        )
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def _add_embeddings(self) -> str:
        table = self._weights.get_slice("embeddings.word_embeddings.weight")
        row_count = table.get_shape()[0]
        blocks = [
            _quantize_rows(table[start : min(start + EMBEDDING_BLOCK_ROW_COUNT, row_count)], INT8_MAX)
            for start in range(0, row_count, EMBEDDING_BLOCK_ROW_COUNT)
        ]
        rows, scales = (
            self._add_node("Gather", self._add_constant(np.concatenate(parts)), "input_ids")
            for parts in zip(*blocks, strict=True)
        )
        words = self._add_node("Mul", self._add_node("Cast", rows, to=TensorProto.FLOAT), scales)
        # RoBERTa numbers its positions from the padding id + 1.
        first_position = 0 if self._config["model_type"] == "bert" else self._config["pad_token_id"] + 1
        position_table = self._read("embeddings.position_embeddings.weight")[first_position:]
        position_table += self._read("embeddings.token_type_embeddings.weight")[0]
        positions = self._add_node(
            "Slice",
            self._add_constant(position_table[None]),
            self._add_constant(np.zeros(2, np.int64)),
            self._add_node("Shape", "input_ids"),
        )
        return self._add_normalized_sum(words, positions, "embeddings")

    def _add_layer(self, hidden: str, prefix: str) -> str:
        projections = [
            self._add_linear(hidden, f"{prefix}.attention.self.{name}") for name in ("query", "key", "value")
        ]
        context = self._add_node(
            "MultiHeadAttention", *projections, domain=RUNTIME_DOMAIN, num_heads=self._config["num_attention_heads"]
        )
        attention = self._add_linear(context, f"{prefix}.attention.output.dense")
        hidden = self._add_normalized_sum(attention, hidden, f"{prefix}.attention.output")
        expanded = self._add_linear(hidden, f"{prefix}.intermediate.dense")
        output = self._add_linear(self._add_node("Gelu", expanded, domain=RUNTIME_DOMAIN), f"{prefix}.output.dense")
        return self._add_normalized_sum(output, hidden, f"{prefix}.output")

    def _add_linear(self, hidden: str, prefix: str) -> str:
        rows, scales = _quantize_rows(self._read(f"{prefix}.weight"), MAX_WEIGHT)
        weight, scale = self._add_constant(rows.T), self._add_constant(scales.ravel())
        bias = self._add_constant(self._read(f"{prefix}.bias"))
        return self._add_node("DynamicQuantizeMatMul", hidden, weight, scale, "", bias, domain=RUNTIME_DOMAIN)

    def _add_normalized_sum(self, hidden: str, residual: str, prefix: str) -> str:
        weight, bias = (self._add_constant(self._read(f"{prefix}.LayerNorm.{name}")) for name in ("weight", "bias"))
        total = self._add_node("Add", hidden, residual)
        return self._add_node("LayerNormalization", total, weight, bias, epsilon=self._config["layer_norm_eps"])

    def _add_node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _add_constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _read(self, name: str) -> NDArray[np.float32]:
        return self._weights.get_tensor(name).astype(np.float32)


def _quantize_rows(matrix: NDArray[np.floating], max_value: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Return `matrix` as integers in [-max_value, max_value], and the column of factors that restores its rows."""
    matrix = matrix.astype(np.float32)
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), np.finfo(np.float32).eps) / max_value
    return quantize_vectors(matrix / scales, 1), scales
