"""The three networks: their sizes, their cost, and their indifference to the batch."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from signlab.models.topics.flops import flops, parameters
from signlab.models.topics.networks import Shape, build
from signlab.models.topics.settings import NETWORKS, NetworkSettings
from signlab.models.topics.spec import TopicSpec
from signlab.models.topics.training import padded

TINY = NetworkSettings(
    layers=2, width=8, heads=2, cross_heads=2, embedding=6, feed_forward=8, convolution=8, latents=3, attention_width=8
)
PAPER = {
    "cartesian": (Shape(150, 10), 9_550_346, 4_484_490, 1_006_514),
    "angular": (Shape(288, 10), 10_115_594, 5_191_050, 1_077_446),
    "i3d": (Shape(1024, 10), 13_130_250, 8_959_370, 1_455_750),
    "text": (Shape(8000, 10, text=True), 12_032_522, 4_452_234, 3_108_998),
}
VARIANTS = [
    *((architecture, TINY) for architecture in NETWORKS),
    ("transformer", replace(TINY, class_token=True)),
    ("perceiver", replace(TINY, blocks=2, query_residual=False)),
]


@pytest.mark.parametrize("features", PAPER)
def test_the_paper_preset_has_the_papers_parameters(features):
    shape, *counts = PAPER[features]
    spec = TopicSpec(data="topics.tsv", features=[features], preset="paper")
    for architecture, count in zip(NETWORKS, counts, strict=True):
        with torch.device("meta"):
            sizes = {parameters(build(architecture, shape, s)) for _, s in spec.candidates(architecture, features)}
        assert sizes == {count}


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize(("architecture", "settings"), VARIANTS)
def test_a_prediction_does_not_depend_on_its_batch(architecture, settings, text):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    network = build(architecture, Shape(7, 4, text), settings).eval()
    lengths = [1, 2, *rng.integers(3, 120, 6), 121]
    videos = [rng.integers(7, size=n) if text else rng.normal(size=(n, 7)) for n in lengths]
    x, steps = padded(videos)
    for row, length in zip(x, lengths, strict=True):
        row[length:] = 5  # not even padding that is not zero may count
    together, attention = network(x, steps), network.attention(x, steps)
    for i, video in enumerate(videos):
        torch.testing.assert_close(together[i], network(*padded([video]))[0], atol=1e-5, rtol=1e-4)
        alone = network.attention(*padded([video]))[0]
        torch.testing.assert_close(attention[i, : len(alone)], alone, atol=1e-5, rtol=1e-4)
        assert alone.sum().item() == pytest.approx(1, abs=1e-4)


def test_the_lstm_equals_pytorchs_bidirectional_one():
    torch.manual_seed(0)
    ours = build("lstm", Shape(5, 3), TINY).eval()
    theirs = torch.nn.LSTM(5, TINY.width, num_layers=2, bidirectional=True, batch_first=True)
    theirs.load_state_dict(
        {
            name.replace("l0", f"l{layer}") + ending: value
            for ending, direction in (("", ours.onward), ("_reverse", ours.backward))
            for layer, lstm in enumerate(direction)
            for name, value in lstm.state_dict().items()
        }
    )
    x = torch.randn(1, 9, 5)
    expected = ours.head(ours.pool(theirs(x)[0], torch.ones(1, 9, dtype=torch.bool))[0])
    torch.testing.assert_close(ours(x, torch.tensor([9])), expected)


@pytest.mark.parametrize("positions", [False, True])
def test_the_perceiver_sees_order_only_with_positions(positions):
    torch.manual_seed(0)
    network = build("perceiver", Shape(7, 4), replace(TINY, positions=positions)).eval()
    x, length = torch.randn(1, 5, 7), torch.tensor([5])
    assert torch.allclose(network(x, length), network(x.flip(1), length), atol=1e-6) != positions


@pytest.mark.parametrize("architecture", NETWORKS)
def test_a_video_of_20000_frames_is_read_to_its_end(architecture):
    torch.manual_seed(0)
    network = build(architecture, Shape(7, 4), TINY).eval()
    x = torch.randn(1, 20_000, 7, requires_grad=True)
    network(x, torch.tensor([20_000]))[0, 0].backward()
    assert x.grad[0, 0].any() and x.grad[0, -1].any()


def test_measured_flops_equal_those_worked_out_by_hand():
    steps, inputs, d, topics = 27, 5, 8, 4
    shape, one_layer = Shape(inputs, topics), replace(TINY, layers=1)

    def pooling_and_head(length, width):
        return 2 * length * width + width * width // 2 + width // 2 * topics

    lstm = 2 * steps * 4 * d * (inputs + d) + pooling_and_head(steps, 2 * d)
    convolutions = 9 * 5 * inputs * 16 + 3 * 5 * 8 * 16
    transformer = convolutions + 3 * 6 * d * d + 2 * 3 * 3 * d + pooling_and_head(3, d)
    assert flops(build("lstm", shape, one_layer), shape, steps) == 2 * lstm
    assert flops(build("transformer", shape, one_layer), shape, steps) == 2 * transformer
    cross = 2 * 3 * d * d + 2 * steps * inputs * d + 2 * 3 * steps * d + 2 * 3 * d * d
    decoder = 2 * topics * d + 2 * 3 * d * d + 2 * 3 * d + 3 * topics * topics
    perceiver = cross + 3 * 6 * d * d + 2 * 3 * 3 * d + decoder
    assert flops(build("perceiver", shape, one_layer), shape, steps) == 2 * perceiver
