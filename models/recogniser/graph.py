"""The whole recogniser as one ONNX model: an exported encoder, then matching and calibration.

This half is written in ONNX itself, so adding a word exports nothing again.
"""

import json
from collections.abc import Mapping

import numpy as np
import onnx
import onnx.compose
import onnx.parser

from signlab.models.fewshot.matching import KERNEL_GAMMA, drift
from signlab.models.recogniser.calibration import Calibration
from signlab.models.recogniser.descriptions import MOST_NUMBERS
from signlab.models.recogniser.matcher import STILL, Matcher, Scorer
from signlab.models.recogniser.records import NO_SIGN_SCALE

OPSET = 18
# From the encoder: (images, moments, size); a hand is tracked; 1 if the arm's rule mirrored it; how much it moves.
JOINTS = ("description", "hand_seen", "flipped", "motion")

# `Scorer`, then `Calibration`. `pairs` is (images, the clip's moments, an example's moments, examples).
_MATCHING = """
matching (float[{images}, {moments}, {size}] description, bool hand_seen, float flipped, float motion)
    => (float[{words}] scores, bool known, float[{examples}] nearness)
{{
    {projected}
    examples = Cast <to = 1> (stored_examples)
    products = MatMul(projected, examples)
    unfolded = Reshape(products, pairs_shape)
    pairs = Sub(unfolded, drift)
    forwards = ReduceMax <keepdims = 0> (pairs, second_axis)
    backwards = ReduceMax <keepdims = 0> (pairs, third_axis)
    both_ways = Mean(forwards, backwards)
    near = ReduceMean <keepdims = 0> (both_ways, second_axis)
    nearness = ReduceMax <keepdims = 0> (near, first_axis)
    {votes}
    {by_image}

    either = ReduceMax <keepdims = 0> (by_image, first_axis)
    first_image = Gather(by_image, first)
    not_flipped = Sub(one, flipped)
    side = Sub(flipped, not_flipped)
    leaning = Mul(side, lean)
    as_recorded = Add(first_image, leaning)
    partner_either = Gather(either, partner)
    partner_as_recorded = Gather(as_recorded, partner)
    pair = Max(either, partner_either)
    lead = Sub(partner_as_recorded, as_recorded)
    behind = Relu(lead)
    cosines = Sub(pair, behind)

    best_word = ArgMax <keepdims = 0> (cosines)
    least_motion = Gather(least_motions, best_word)
    moves_enough = GreaterOrEqual(motion, least_motion)
    is_sign = And(hand_seen, moves_enough)
    own_scale = Where(is_sign, scale, no_sign_scale)
    logits = Mul(cosines, own_scale)
    scores = Softmax(logits)
    best = ReduceMax <keepdims = 0> (cosines)
    familiar = GreaterOrEqual(best, threshold)
    known = And(familiar, is_sign)
}}
"""
_KERNEL = "scaled = Mul(near, gamma)  exponent = Sub(scaled, gamma)  votes = Exp(exponent)"
_BY_OWN_WORD = """weighted = Mul(votes, weights)
    by_image = ScatterElements <axis = 1, reduction = "add"> (no_votes, example_words, weighted)"""


def assemble(
    encoder: bytes,
    matcher: Matcher,
    scorer: Scorer,
    calibration: Calibration,
    words: list[str],
    metadata: Mapping[str, object],
) -> bytes:
    """Each value of `metadata`, and the words, are stored in the model as JSON."""
    first = onnx.load_from_string(encoder)
    first = onnx.compose.add_prefix(first, "encoder/", rename_inputs=False, rename_outputs=False)
    matching = _matching(matcher, scorer, calibration)
    second = onnx.helper.make_model(matching, ir_version=first.ir_version, opset_imports=first.opset_import)
    joints = [(name, name) for name in JOINTS]
    model = onnx.compose.merge_models(first, second, joints, name="recogniser", producer_name="signlab")
    onnx.helper.set_model_props(model, {key: json.dumps(value) for key, value in {**metadata, "words": words}.items()})
    return model.SerializeToString()


def _matching(matcher: Matcher, scorer: Scorer, calibration: Calibration) -> onnx.GraphProto:
    (examples, images, moments, size), basis = matcher.described.matched.shape, matcher.described.basis
    words = len(scorer.present)
    steps = {
        "projected": "projected = Identity(description)",
        "votes": "votes = Identity(near)",
        "by_image": "by_image = MatMul(votes, weights)",
    }
    numbers = {
        "drift": drift(moments)[..., None],
        "weights": scorer.weights,
        "lean": scorer.lean,
        "least_motions": STILL * scorer.moves,
        "one": 1,
        "scale": calibration.scale,
        "no_sign_scale": NO_SIGN_SCALE,
        "threshold": calibration.threshold,
    }
    indices = {"pairs_shape": [images, moments, moments, examples], "partner": scorer.partner, "first": 0}
    indices |= {"first_axis": [0], "second_axis": [1], "third_axis": [2]}
    if basis is not None:
        steps["projected"], numbers["basis"] = "projected = MatMul(description, basis)", basis
    if scorer.ridge:
        steps["votes"], numbers["gamma"] = _KERNEL, KERNEL_GAMMA
    if not isinstance(scorer.weights, np.ndarray):
        steps["by_image"], indices["example_words"] = _BY_OWN_WORD, np.tile(matcher.words, (images, 1))
        numbers |= {"weights": scorer.weights.data, "no_votes": np.zeros((images, words))}
    sizes = {"images": images, "moments": moments, "size": size if basis is None else len(basis)}
    graph = onnx.parser.parse_graph(_MATCHING.format(**sizes, **steps, words=words, examples=examples))
    stored = {"stored_examples": matcher.examples.transpose(2, 1, 0).reshape(size, -1)}
    precision = np.float16 if matcher.examples.size > MOST_NUMBERS else np.float32
    for dtype, constants in ((precision, stored), (np.float32, numbers), (np.int64, indices)):
        graph.initializer.extend(onnx.numpy_helper.from_array(np.asarray(v, dtype), k) for k, v in constants.items())
    return graph
