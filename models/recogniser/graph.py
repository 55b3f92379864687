"""The whole recogniser as one ONNX model: an exported encoder, then matching and calibration.

This half is written in ONNX itself, so adding a word exports nothing again.
"""

import json
from collections.abc import Mapping

import numpy as np
import onnx
import onnx.compose
import onnx.parser

from signlab.models.fewshot.matching import KERNEL_GAMMA, Prototypes, drift
from signlab.models.recogniser.calibration import Calibration

OPSET = 18

# `Prototypes.scores`, then `Calibration`. `pairs` is (images, the clip's moments, an example's moments, examples).
_MATCHING = """
matching (float[{images}, {moments}, {size}] description, bool hand_seen)
    => (float[{words}] scores, bool known, float[{examples}] nearness)
{{
    products = MatMul(description, examples)
    unfolded = Reshape(products, pairs_shape)
    pairs = Sub(unfolded, drift)
    forwards = ReduceMax <keepdims = 0> (pairs, second_axis)
    backwards = ReduceMax <keepdims = 0> (pairs, third_axis)
    both_ways = Mean(forwards, backwards)
    near = ReduceMean <keepdims = 0> (both_ways, second_axis)
    nearness = ReduceMax <keepdims = 0> (near, first_axis)
    {votes}
    by_image = MatMul(votes, weights)
    cosines = ReduceMax <keepdims = 0> (by_image, first_axis)
    logits = Mul(cosines, scale)
    scores = Softmax(logits)
    best = ReduceMax <keepdims = 0> (cosines)
    familiar = GreaterOrEqual(best, threshold)
    known = And(familiar, hand_seen)
}}
"""
_KERNEL = "scaled = Mul(near, gamma)  exponent = Sub(scaled, gamma)  votes = Exp(exponent)"


def assemble(
    encoder: bytes, prototypes: Prototypes, calibration: Calibration, words: list[str], metadata: Mapping[str, object]
) -> bytes:
    """Each value of `metadata`, and the words, are stored in the model as JSON."""
    first = onnx.load_from_string(encoder)
    first = onnx.compose.add_prefix(first, "encoder/", rename_inputs=False, rename_outputs=False)
    images = first.graph.output[0].type.tensor_type.shape.dim[0].dim_value
    matching = _matching(prototypes, calibration, images)
    second = onnx.helper.make_model(matching, ir_version=first.ir_version, opset_imports=first.opset_import)
    joints = [(name, name) for name in ("description", "hand_seen")]
    model = onnx.compose.merge_models(first, second, joints, name="recogniser", producer_name="signlab")
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in {**metadata, "words": words}.items()})
    return model.SerializeToString()


def _matching(prototypes: Prototypes, calibration: Calibration, images: int) -> onnx.GraphProto:
    examples, moments, size = prototypes.examples.shape
    sizes = {"images": images, "moments": moments, "size": size, "examples": examples}
    votes = _KERNEL if prototypes.ridge else "votes = Identity(near)"
    graph = onnx.parser.parse_graph(_MATCHING.format(**sizes, words=prototypes.weights.shape[1], votes=votes))
    numbers = {
        "examples": prototypes.examples.transpose(2, 1, 0).reshape(size, -1),
        "drift": drift(moments)[..., None],
        "weights": prototypes.weights,
        "scale": calibration.scale,
        "threshold": calibration.threshold,
        **({"gamma": KERNEL_GAMMA} if prototypes.ridge else {}),
    }
    indices = {"pairs_shape": [images, moments, moments, examples], "first_axis": [0], "second_axis": [1]}
    for dtype, constants in ((np.float32, numbers), (np.int64, indices | {"third_axis": [2]})):
        graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(v, dtype), k) for k, v in constants.items())
    return graph
