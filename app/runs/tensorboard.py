"""TensorBoard's events, as what a run logs."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import PIL.Image
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData
from tensorboard.util.tensor_util import make_ndarray

from signlab.app.runs import limits
from signlab.app.runs.media import Attachment, Audio, Histogram
from signlab.app.runs.redaction import redacted
from signlab.app.runs.values import as_name, as_text, plain

if TYPE_CHECKING:
    from signlab.app.runs.run import Run


class Events:
    """Reads the events of one file in order, since only a tag's first value says what kind it is."""

    def __init__(self) -> None:
        self._plugins: dict[str, str] = {}

    def read(self, event: Event) -> Iterator[tuple[int, float, dict[str, Any]] | dict[str, Any]]:
        """Rows and fields, as a `Recorder` takes them."""
        if event.HasField("graph_def"):
            yield _problem("TensorBoard's model graphs are not read.")
        for value in event.summary.value:
            plugin = self._plugins.setdefault(value.tag, value.metadata.plugin_data.plugin_name)
            try:
                if plugin == "hparams":
                    yield {"config": _hparams(value.metadata.plugin_data.content)}
                elif not (0 <= event.step <= limits.LAST_STEP and 0 <= event.wall_time < 10**11):
                    yield _problem(f"'{value.tag}' has a negative or impossible step or time. Those are not read.")
                elif (kept := _value(value, plugin)) is None:
                    yield _problem(f"TensorBoard's {plugin or 'plain tensors'} are not read, such as '{value.tag}'.")
                else:
                    yield event.step, event.wall_time, {value.tag.removesuffix("/text_summary"): kept}
            except Exception as error:  # whatever a damaged value makes its decoder raise
                yield _problem(f"A value of '{value.tag}' cannot be read ({type(error).__name__}).")


def forward_events(run: "Run") -> None:
    """Until the run ends, log what this process's `SummaryWriter`s write, at their own steps."""
    from tensorboard.summary.writer.event_file_writer import EventFileWriter

    writers, events = [EventFileWriter], Events()
    with suppress(ImportError):
        from tensorboardX.event_file_writer import EventFileWriter as OtherWriter

        writers.append(OtherWriter)

    def forwarding(write: Any) -> Any:
        def add_event(writer: Any, event: Any) -> None:
            write(writer, event)
            if not run.is_finished:
                for item in events.read(Event.FromString(event.SerializeToString())):
                    run._recorder().put(item)

        return add_event

    for writer in writers:
        writer.add_event = forwarding(writer.add_event)


def _problem(text: str) -> dict[str, Any]:
    return {"problems": [as_text(text)]}


def _hparams(content: bytes) -> dict[str, Any]:
    given = HParamsPluginData.FromString(content).session_start_info.hparams
    values = {name: getattr(value, value.WhichOneof("kind")) for name, value in sorted(given.items())}
    # TensorBoard keeps whole numbers as floats too.
    return redacted(plain({n: int(v) if isinstance(v, float) and v.is_integer() else v for n, v in values.items()}))


def _value(value: Any, plugin: str) -> Any:
    """PyTorch writes most kinds as fields of their own, and TensorFlow 2 all as tensors. None for another kind."""
    kind = value.WhichOneof("value")
    if kind == "simple_value":
        return value.simple_value
    name = as_name(value.tag)
    if kind == "image":
        return (_image(name, value.image.encoded_image_string),)
    if kind == "audio":
        return tuple(Audio(io.BytesIO(value.audio.encoded_audio_string)).attachments(name))
    if kind == "histo":
        edges = np.clip([value.histo.min, *value.histo.bucket_limit], value.histo.min, value.histo.max)
        return _histogram(name, np.array(value.histo.bucket), edges)
    if kind != "tensor" or np.prod([float(size.size) for size in value.tensor.tensor_shape.dim]) > 10**6:
        return None
    tensor = make_ndarray(value.tensor)
    if plugin in ("scalars", "") and tensor.size == 1 and tensor.dtype != object:
        return float(tensor.item())
    if plugin == "text":
        return plain("\n".join(text.decode(errors="replace") for text in tensor.ravel()))
    if plugin == "images":
        return tuple(_image(name, content) for content in tensor[2:])  # after the width and the height
    if plugin == "audio":
        return tuple(part for content in tensor[:, 0] for part in Audio(io.BytesIO(content)).attachments(name))
    if plugin == "histograms":  # rows of left edge, right edge and count
        return _histogram(name, tensor[:, 2], np.append(tensor[:, 0], tensor[-1, 1])) if len(tensor) else ()
    return None


def _image(name: str, content: bytes) -> Attachment:
    format = PIL.Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF")).format
    return Attachment("image", name, content, {"format": str(format).lower()})


def _histogram(name: str, counts: np.ndarray, edges: np.ndarray) -> tuple[Attachment, ...]:
    """Neighbouring bins are joined if there are too many."""
    starts = np.arange(0, len(counts), -(-len(counts) // limits.BINS))
    joined = np.add.reduceat(counts, starts), np.append(edges[starts], edges[-1])
    return tuple(Histogram(np_histogram=joined).attachments(name))
