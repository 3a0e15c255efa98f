"""A Video's frames, and those of a selection, are the plain loop's."""

import functools
import os
import re
from fractions import Fraction

import cudagray
import numpy as np
import pytest
from generated import KINDS, field_pictures, generate
from media import fed_pipe, ffmpeg
from numpy.testing import assert_allclose, assert_array_equal

SEEDS = range(int(os.environ.get("CUDAGRAY_SEEDS", "1")))
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
DECODED = [
    "new-size.ts",
    "new-range.mp4",
    "lost-frame.mp4",
    "wmv2.wmv",
    "theora.ogv",
    "animation.gif",
]
DETOURS = {name: {"by decoding"} for name in DECODED} | {
    "packed-b-frames.avi": {"by decoding", "going back"},
    "twice.hevc": {"going back"},
    "av1.obu": {"a seek has failed"},
}

pytestmark = pytest.mark.filterwarnings("error")


def on_host(frames):
    return np.asarray(frames) if frames.device == "cpu" else np.from_dlpack(frames, device="cpu")


def requests(dice, count):
    yield from dice.permutation(count)[:30]
    yield from range(dice.integers(count), count, dice.integers(1, 6))
    yield from [count - 1, 0, slice(None, None, dice.integers(2, 31)), slice(None, None, -1)]
    for _ in range(4):
        yield dice.integers(-count, count, 5)
        yield dice.integers(0, count - 3, (3, 1)) + np.arange(4)


def check_against_the_loop(path, seed, device="cpu", **keywords):
    dice = np.random.default_rng(seed)
    keywords["n_threads"] = int(dice.choice([0, 1, 5]))
    loop = list(cudagray.frames(path, **keywords))
    expected, times = np.stack(loop), np.array([frame.timestamp for frame in loop])
    video = cudagray.Video(path, device=device, **keywords)
    for key in requests(dice, len(loop)):
        assert video.shape == expected.shape
        assert_array_equal(on_host(video[key]), expected[key], str(key))
    assert_allclose(video.timestamps, times, rtol=0, atol=1e-9)

    first, last = sorted(dice.integers(0, len(loop), 2))
    step = int(dice.integers(2, 20))
    for selection, indices in [
        ({"step": step}, range(0, len(loop), step)),
        ({"start": times[first], "end": times[last]}, range(first, last)),
    ]:
        chosen = list(cudagray.frames(path, device=device, **selection, **keywords))
        assert [frame.index for frame in chosen] == list(indices)
        for frame in chosen:
            assert_array_equal(on_host(frame), expected[frame.index])
    return expected


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", KINDS)
def test_any_frame_is_the_loops(tmp_path, name, seed, device, monkeypatch, capfd):
    monkeypatch.setenv("CUDAGRAY_VERBOSE", "1")
    size = "96x64" if device == "cpu" else "208x160"  # NVDEC takes no smaller H.265.
    expected = check_against_the_loop(generate(tmp_path, name, seed, size), seed, device)
    assert len(np.unique(expected, axis=0)) > 15
    # The ways back hide a fault from the checks above.
    detours = set(re.findall("going back|a seek has failed|by decoding", capfd.readouterr().err))
    assert detours <= DETOURS.get(name, set())


@pytest.mark.parametrize("name", ["h265.mp4", "h265-closed.mkv", "b-frames.mp4", "vp9.webm"])
def test_one_thread_keeps_no_frame_over_a_seek(tmp_path, name, monkeypatch, capfd):
    monkeypatch.setenv("CUDAGRAY_VERBOSE", "1")
    video = cudagray.Video(path := generate(tmp_path, name, 0), n_threads=1)
    expected = list(cudagray.frames(path))
    for index in np.random.default_rng(0).permutation(len(expected)):
        assert_array_equal(video[index], expected[index])
    assert "going back" not in capfd.readouterr().err


@pytest.mark.parametrize("ending", ["h264", "ts", "mp4"])
def test_two_fields_are_one_frame(tmp_path, ending):
    stream, luma = field_pictures(range(20, 220, 4), 7)
    (path := tmp_path / "fields.h264").write_bytes(stream)
    if ending != "h264":
        times = "setts=ts=N/50/TB"
        ffmpeg("-i", path, "-c", "copy", "-bsf:v", times, path := path.with_suffix(f".{ending}"))
    assert_array_equal(check_against_the_loop(path, 0, input_range="full"), luma)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_frames_that_turn_to_fields_are_counted_at_once_and_are_no_damage(tmp_path, n_threads):
    stream, luma = field_pictures(range(20, 220), 10, whole_frames=150)
    (bare := tmp_path / "in.h264").write_bytes(stream)
    times = "setts=ts=(N+min(N\\,150))/50/TB"
    ffmpeg("-i", bare, "-c", "copy", "-bsf:v", times, path := tmp_path / "in.mp4")
    video = cudagray.Video(path, input_range="full", n_threads=n_threads)
    assert len(video) == len(luma)
    assert_array_equal(video[::-7], luma[::-7])
    assert_array_equal(list(cudagray.frames(path, input_range="full", n_threads=n_threads)), luma)


def test_a_long_file_is_selected_from_in_stages(tmp_path):
    source = "testsrc2=s=32x32:r=100:d=50"
    ffmpeg(
        "-f", "lavfi", "-i", source, "-g", "37", "-preset", "veryfast", path := tmp_path / "long.ts"
    )
    loop = np.stack(list(cudagray.frames(path)))
    assert len(loop) == 5000
    assert_array_equal(np.stack(list(cudagray.frames(path, step=13))), loop[::13])
    assert_array_equal(np.stack(list(cudagray.frames(path, start=20, end=21))), loop[2000:2100])


def selected(times, keys, start=0, end=None, keyframes=False, fps=None, step=1):
    """In exact fractions."""
    start = Fraction(str(start))
    kept = [
        index
        for index, time in enumerate(times)
        if start <= time < Fraction(str(end or 999)) and (index in keys or not keyframes)
    ]
    if fps:
        ticks = (start + tick / Fraction(str(fps)) for tick in range(int(9 * fps) + 1))
        firsts = (next((index for index in kept if times[index] >= tick), None) for tick in ticks)
        kept = sorted(set(firsts) - {None})
    return kept[::step]


@pytest.mark.parametrize("name", ["b-frames.mp4", "variable.mkv", "open.ts", "wmv2.wmv"])
@pytest.mark.parametrize(
    "selection",
    [
        {"start": 0.2},
        {"end": 0.2},
        {"start": 0.21, "end": 1.39, "step": 4},
        {"fps": 10},
        {"fps": 0.7},
        {"fps": 25},
        {"fps": 60},
        {"start": 0.5, "fps": 3, "step": 2},
        {"keyframes": True},
        {"keyframes": True, "start": 1, "fps": 1},
        {"start": 99},
        {"start": 1, "end": 1},
    ],
    ids=str,
)
def test_a_selection_is_the_same_from_a_file_and_a_pipe(files, tmp_path, name, selection):
    path, loop, times, keys = files(name)
    expected = selected(times, keys, **selection)
    with fed_pipe(tmp_path / "pipe", path.read_bytes()) as pipe:
        for source in [path, pipe]:
            chosen = list(cudagray.frames(source, **selection))
            assert [frame.index for frame in chosen] == expected
            for frame in chosen:
                assert_array_equal(frame, loop[frame.index])
                assert frame.timestamp == pytest.approx(times[frame.index])


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A file, its frames, and their times and keyframes as FFmpeg lists them."""

    @functools.cache
    def make(name):
        path = generate(tmp_path_factory.mktemp("selection"), name, 0)
        listing = ffmpeg("-i", path, "-an", "-c", "copy", "-f", "framecrc", "-").decode()
        tick = Fraction(re.search(r"#tb 0: (\S+)", listing)[1])
        rows = [line.split(",") for line in listing.splitlines() if line.startswith("0,")]
        packets = sorted((int(row[2]), "F=0x0" not in "".join(row)) for row in rows)
        times = [(time - packets[0][0]) * tick for time, _ in packets]
        keys = {index for index, (_, is_key) in enumerate(packets) if is_key}
        return path, list(cudagray.frames(path)), times, keys

    return make


def test_keyframes_do_not_depend_on_where_a_selection_starts(tmp_path):
    path = generate(tmp_path, "no-keyframes-listed.mp4", 0)
    keys = [frame.index for frame in cudagray.frames(tmp_path / "first.mp4", keyframes=True)]
    for start in [0, 0.25, 1.25]:
        chosen = cudagray.frames(path, keyframes=True, start=start)
        assert [frame.index for frame in chosen] == [key for key in keys if key >= 25 * start]


def test_times_in_the_order_of_decoding_are_given_out_in_that_of_display(tmp_path):
    source = generate(tmp_path, "no-display-times.mp4", 0)
    ffmpeg("-i", source, "-c", "copy", path := tmp_path / "in.mkv")
    count = len(check_against_the_loop(path, 0))
    assert cudagray.Video(path).timestamps == pytest.approx(np.arange(count) / 25)


def test_times_that_were_rounded_to_milliseconds_lose_no_frame(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=32x32:r=30:d=1", path := tmp_path / "in.mkv")
    assert [frame.index for frame in cudagray.frames(path, fps=30)] == list(range(30))
    assert [frame.index for frame in cudagray.frames(path, fps=15)] == list(range(0, 30, 2))
    assert_array_equal(cudagray.Video(path).index_at(np.arange(30) / 30), np.arange(30))
