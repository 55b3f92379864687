import os
import select
import socket
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from signlab.models.errors import InputError
from signlab.worker.tracking import VIDEO_SUFFIXES, Segment
from signlab.worker.tracking.video import Frame, Video
from tests.shared import needs_shared
from tests.tracking.videos import ODD, WLASL, numbered, numbers, read, write

CODECS = {".webm": "libvpx-vp9", ".gif": "gif", ".mpg": "mpeg2video", ".mpeg": "mpeg2video", ".wmv": "wmv2"}
CODECS |= {".ogv": "libvpx", ".avi": "mpeg4"}


def clip(path: Path, frames: int = 50, **settings: object) -> Path:
    return write(path, numbered(frames), CODECS.get(path.suffix.lower(), "libx264"), **settings)


def red_corner() -> np.ndarray:
    image = np.zeros((48, 96, 3), np.uint8)
    image[:16, :32, 0] = 255
    return image


def first_image(path: Path, segment: Segment | None = None) -> np.ndarray:
    return list(Video(path, segment))[0].image


def alike(image: np.ndarray, expected: np.ndarray) -> bool:
    return image.shape == expected.shape and np.abs(image.astype(int) - expected).mean() < 3


@pytest.mark.parametrize("suffix", sorted(VIDEO_SUFFIXES))
def test_every_format_gives_its_frames_in_order_and_on_time(tmp_path, suffix):
    path = clip(tmp_path / f"clip{suffix}", frames=75, rate=25)
    track = read(path)
    assert numbers(track) == list(range(75))
    assert track.time == pytest.approx(np.arange(75) / 25, abs=1e-3)
    assert track.warnings == []
    assert numbers(read(path, Segment(2.2, 2.6))) == list(range(55, 65))


def test_avi_with_b_frames_has_even_timing(tmp_path):
    track = read(write(tmp_path / "clip.avi", numbered(50), "libx264", rate=25))
    assert numbers(track) == list(range(50))
    assert track.time == pytest.approx(np.arange(50) / 25, abs=1e-3)


@pytest.mark.parametrize(
    "name", ["CLIP.MP4", "手話/привет سلام.mp4", "concat:a|b.mp4", "100%d #1?.mp4", os.fsdecode(b"caf\xe9.mp4")]
)
def test_any_file_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).parent.mkdir(exist_ok=True)
    assert numbers(read(clip(tmp_path / "plain.mp4", 5).rename(name))) == list(range(5))


def test_content_decides_the_format(tmp_path):
    assert numbers(read(clip(tmp_path / "clip.webm", 5).rename(tmp_path / "clip.mp4"))) == list(range(5))


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, -90])
def test_rotation_tag(tmp_path, degrees, mirror):
    path = write(tmp_path / "clip.mp4", [red_corner()] * 2, rotation=degrees, mirror=mirror)
    turned = np.rot90(red_corner(), degrees // 90)
    assert alike(first_image(path), turned[:, ::-1] if mirror else turned)


def test_portrait(tmp_path):
    assert read(write(tmp_path / "tall.mp4", [np.rot90(red_corner())])).aspect == 0.5
    assert read(write(tmp_path / "tagged.mp4", [red_corner()], rotation=90)).aspect == 0.5


def test_pixels_that_are_not_square(tmp_path):
    assert read(write(tmp_path / "clip.mp4", [red_corner()], pixel_aspect=Fraction(4, 3))).aspect == 128 / 48


def test_size_that_changes_midway(tmp_path):
    small = write(tmp_path / "small.ts", [image[::2, ::2] for image in numbered(10)])
    path = tmp_path / "both.ts"
    path.write_bytes(clip(tmp_path / "large.ts", 10).read_bytes() + small.read_bytes())
    assert len({frame.image.shape for frame in Video(path)}) == 1
    assert numbers(read(path)) == [*range(10), *range(10)]
    assert (np.diff(read(path).time) > 0).all()


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_29_97_frames_a_second(tmp_path, suffix):
    path = clip(tmp_path / f"clip{suffix}", 300, rate=Fraction(30000, 1001))
    assert read(path).fps == pytest.approx(29.97, abs=0.005)
    assert numbers(read(path, Segment(280, 290, "frames", fps=29.97))) == list(range(280, 290))


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_variable_frame_rate(tmp_path, suffix):
    stamps = [0, 33, 66, 166, 200, 400, 433, 500]
    track = read(clip(tmp_path / f"clip{suffix}", 8, milliseconds=stamps))
    assert track.time * 1000 == pytest.approx(stamps, abs=0.01)
    assert track.fps == pytest.approx(14)


def test_header_that_claims_1000_frames_a_second(tmp_path):
    path = clip(tmp_path / "browser.webm", 125, rate=1000, milliseconds=range(0, 5000, 40))
    with av.open(str(path)) as container:
        assert container.streams.video[0].average_rate == 1000
    track = read(path, max_frames=125)
    assert (track.fps, len(track.xy), track.warnings) == (pytest.approx(25), 125, [])


def test_timestamps_that_claim_1000_frames_a_second(tmp_path):
    track = read(clip(tmp_path / "converted.avi", rate=1000))
    assert numbers(track) == list(range(50))
    assert np.isnan(track.fps) and np.isnan(track.time).all()
    assert "1000 frames a second" in track.warnings[0]


def test_one_frame(tmp_path):
    track = read(clip(tmp_path / "clip.mp4", 1))
    assert (track.xy.shape, track.time.tolist()) == ((1, 49, 2), [0])
    assert np.isnan(track.fps)


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".avi"])
def test_truncated_video_keeps_its_frames_and_is_flagged(tmp_path, suffix):
    path = clip(tmp_path / f"clip{suffix}", 200, options={"movflags": "faststart"} if suffix == ".mp4" else {})
    os.truncate(path, path.stat().st_size * 7 // 10)
    track = read(path)
    assert 50 < len(track.xy) < 200
    assert numbers(track)[:50] == list(range(50))
    assert "truncated" in track.warnings[0]


def test_frames_after_damage_are_kept(tmp_path):
    path = clip(tmp_path / "clip.mp4", 100)
    with av.open(str(path)) as container:
        packet = list(container.demux())[40]
    with path.open("r+b") as file:
        file.seek(packet.pos)
        file.write(b"\xff" * packet.size)
    track = read(path)
    assert numbers(track)[-40:] == list(range(60, 100))
    assert "damaged" in track.warnings[0]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path, suffix):
    track = read(clip(tmp_path / f"clip{suffix}", 30, sound_seconds=3))
    assert (numbers(track), track.warnings) == (list(range(30)), [])


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "empty"), (b"<html>Not found</html>", "not a video"), (np.random.default_rng(0).bytes(9999), "not a video")],
    ids=["empty", "text", "noise"],
)
def test_file_that_is_no_video(tmp_path, content, reason):
    (tmp_path / "clip.mp4").write_bytes(content)
    with pytest.raises(InputError, match=reason):
        read(tmp_path / "clip.mp4")


def test_video_cut_before_its_index(tmp_path):
    path = clip(tmp_path / "clip.mp4")
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_absent_file_and_pipe(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "clip.mp4")
    os.mkfifo(tmp_path / "clip.mp4")
    with pytest.raises(InputError, match="not a regular file"):
        read(tmp_path / "clip.mp4")


def test_sound_alone(tmp_path):
    both, path = clip(tmp_path / "both.mp4", 5, sound_seconds=1), tmp_path / "sound.mp4"
    with av.open(str(both)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(source.streams.audio[0])
        for packet in (packet for packet in source.demux(audio=0) if packet.size):
            packet.stream = stream
            target.mux(packet)
    with pytest.raises(InputError, match="holds no video"):
        read(path)


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".avi", ".gif"])
def test_random_damage_gives_frames_or_a_reason(tmp_path, suffix):
    path, random = clip(tmp_path / f"clip{suffix}", 12), np.random.default_rng(0)
    whole, outcomes = np.fromfile(path, np.uint8), set()
    for _ in range(40):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=30)] = random.integers(256, size=30)
        damaged[: random.integers(2 * len(whole))].tofile(path)
        try:
            outcomes.add(type(next(iter(Video(path)))))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {Frame, InputError}


def test_playlist_cannot_open_another_file(tmp_path):
    clip(tmp_path / "private.ts")
    path = tmp_path / "clip.mp4"
    path.write_text("ffconcat version 1.0\nfile private.ts\n")
    with av.open(str(path)) as unguarded:
        assert next(unguarded.decode(video=0)).width == 160
    with pytest.raises(InputError, match="not a video"):
        read(path)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.m3u8"])
def test_playlist_cannot_open_a_url(tmp_path, name):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / name).write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{url}\n#EXT-X-ENDLIST\n")
        with pytest.raises(InputError, match="not a video"):
            read(tmp_path / name)
        assert select.select([server], [], [], 0)[0] == []


def test_too_many_frames_are_refused_before_any_is_decoded(tmp_path):
    path = clip(tmp_path / "clip.webm")
    with pytest.raises(InputError, match="more than 49 frames"):
        next(iter(Video(path, max_frames=49)))
    assert len(read(path, max_frames=50).xy) == 50
    assert numbers(read(path, Segment(40, 45, "frames"), max_frames=5)) == list(range(40, 45))


def test_too_many_pixels(tmp_path):
    path = write(tmp_path / "clip.mov", [np.zeros((4100, 4100, 3), np.uint8)], "png")
    with pytest.raises(InputError, match="4100×4100, over the limit"):
        read(path)


@pytest.mark.parametrize(
    ("segment", "expected"),
    [
        (Segment(3, 3.5), range(90, 105)),
        (Segment(4.5), range(135, 150)),
        (Segment(0, 5), range(150)),
        (Segment(100, 110, "frames"), range(100, 110)),
        (Segment(140, 150, "frames"), range(140, 150)),
        (Segment(180, 210, "frames", fps=60), range(90, 105)),
    ],
)
def test_segment(tmp_path, segment, expected):
    track = read(clip(tmp_path / "clip.mp4", 150), segment)
    assert (numbers(track), track.time[0], track.warnings) == (list(expected), 0, [])


def test_late_segment_does_not_read_the_whole_video(tmp_path):
    packets = []
    frames = list(Video(clip(tmp_path / "clip.mp4", 900), Segment(28, 29), on_packet=lambda: packets.append(1)))
    assert len(frames) == 30
    assert len(packets) < 300


@pytest.mark.parametrize("segment", [Segment(1.5, 9), Segment(45, 51, "frames")])
def test_segment_that_runs_past_the_end(tmp_path, segment):
    track = read(clip(tmp_path / "clip.mp4"), segment)
    assert numbers(track) == list(range(45, 50))
    assert "runs past the video's end" in track.warnings[0]


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".avi"])
@pytest.mark.parametrize(("segment", "end"), [(Segment(60, 61), "1.67 s"), (Segment(50, 60, "frames"), "50 frames")])
def test_segment_that_starts_past_the_end(tmp_path, suffix, segment, end):
    with pytest.raises(InputError, match=f"starts after the video's end at {end}"):
        read(clip(tmp_path / f"clip{suffix}"), segment)


def test_segment_between_two_frames(tmp_path):
    with pytest.raises(InputError, match="holds no frame"):
        read(clip(tmp_path / "clip.mp4"), Segment(0.01, 0.02))


@pytest.mark.parametrize(
    "fields", [{"start": -1}, {"start": 2, "end": 2}, {"start": np.nan}, {"fps": 0}, {"box": (20, 30, 200, 300)}]
)
def test_impossible_segment(fields):
    with pytest.raises(InputError):
        Segment(**fields)


def test_box_is_cut_from_the_upright_image(tmp_path):
    path = write(tmp_path / "clip.mp4", [red_corner()], rotation=90)
    assert alike(first_image(path, Segment(box=(-0.1, 0.5, 0.5, 1.1))), np.rot90(red_corner())[48:, :24])


@needs_shared
@pytest.mark.parametrize(
    ("name", "frames", "fps"),
    [("e/variable_rate_10fps.mov", 60, 12), ("hello/animated.gif", 23, 10), ("help/non_utf8_metadata.mp4", 53, 29.97)],
)
def test_real_odd_files(name, frames, fps):
    track = read(ODD / name)
    assert (len(track.xy), track.fps, track.warnings) == (frames, pytest.approx(fps, abs=0.01), [])


@needs_shared
def test_real_truncated_file():
    track = read(WLASL / "bad/04709.mp4")
    assert 66 <= len(track.xy) < 72
    assert "truncated" in track.warnings[0]
