"""Times, cuts and holes, for each kind of video. The places are seeded."""

import random
import struct
import subprocess
from itertools import islice

import numpy as np
import pytest
from cudagray import SourceError, frames
from media import ffmpeg
from numpy.testing import assert_array_equal
from reference import noise, weigh

# Every machine makes the same bytes, so that the seeds pick the same places.
H264 = "-c:v libx264 -preset veryfast -x264opts cpu-independent -g 10 -pix_fmt yuv420p"
H265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=10:pools=none:frame-threads=1 -pix_fmt yuv420p"
MPEG2 = "-c:v mpeg2video -bf 2 -g 10 -q:v 2"
KINDS = {
    "h264.mp4": f"{H264} -movflags faststart",
    "h265.mp4": f"{H265} -movflags faststart",
    "fragments.mp4": f"{H264} -movflags frag_keyframe+empty_moov",
    "h264.mkv": H264,
    "h265.mkv": H265,
    "ffv1.mkv": "-c:v ffv1 -level 3",
    "h264.flv": H264,
    "h264.avi": H264,
    "mpeg4.avi": "-bf 2 -q:v 2",
    "mpeg2.mxf": MPEG2,
    "h264.nut": H264,
    "raw.y4m": "-pix_fmt yuv420p",
    "theora.ogv": "-c:v libtheora -q:v 9",
    "windows.wmv": "-q:v 2",
    "h264.ts": H264,
    "open-groups.ts": f"{H264} -x264-params open-gop=1",
    "h265.ts": H265,
    "mpeg2.ts": MPEG2,
    "mpeg2.mpg": MPEG2,
    "small-frames.mpg": "-c:v mpeg2video -q:v 31",
    "bare.h264": H264,
    "bare.m2v": MPEG2,
}
# These state no length, so that a cut between two frames leaves a whole, shorter video.
STREAMS = [name for name in KINDS if name.endswith((".ts", ".mpg", ".h264", ".m2v"))]
# In the others, zeros can be valid samples, or the demuxer skips them without a word.
CHECKED = [
    name for name in KINDS if name.endswith((".mp4", ".mkv", ".flv", ".avi", ".mxf", ".h264"))
]
COUNT = 60


def read(path, through_pipe=False, **keywords):
    """The frames, and the error that followed them."""
    given = []
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as cat:
        try:
            given.extend(
                frames(f"/dev/fd/{cat.stdout.fileno()}" if through_pipe else path, **keywords)
            )
        except SourceError as error:
            return given, str(error)
    return given, None


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")

    def make(name):
        if not (path := folder / name).exists():
            moving = f"testsrc2=s=256x144:r=30:d={COUNT / 30},noise=c0s=8:c0f=t"
            ffmpeg("-f", "lavfi", "-i", moving, "-threads", "1", *KINDS[name].split(), path)
        return path

    return make


def changed(path, edit):
    """Some copies, each edited at another place."""
    data, dice = path.read_bytes(), random.Random(path.name)
    for _ in range(6):
        (copy := path.with_stem("copy")).write_bytes(
            edit(data, dice.randrange(len(data) // 8, len(data) * 3 // 4))
        )
        yield copy


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", KINDS)
def test_a_file_and_a_pipe_give_every_frame_at_its_time(clip, name):
    raw = ["-vsync", "passthrough", "-vf", "extractplanes=y", "-f", "rawvideo", "-"]
    luma = np.frombuffer(ffmpeg("-i", clip(name), *raw), np.uint8).reshape(COUNT, 144, 256)
    assert_array_equal(list(frames(clip(name), input_range="full")), luma)
    (filed, error), (piped, piped_error) = read(clip(name)), read(clip(name), through_pipe=True)
    assert (error, piped_error) == (None, None)
    assert_array_equal(piped, filed)
    for given in [filed, piped]:
        assert [frame.timestamp for frame in given] == pytest.approx(
            np.arange(COUNT) / 30, abs=1e-3
        )


@pytest.mark.parametrize("n_threads", [1, 4])
@pytest.mark.parametrize("layouts", ["rgb24", "yuv420p rgb24 yuv422p10le yuv444p gray rgb24"])
def test_h264_may_skip_its_chroma_but_no_plane_of_rgb(tmp_path, layouts, n_threads):
    stream, expected = b"", []
    for seed, layout in enumerate(layouts.split()):
        rgb = noise(6, 48, 64, 3, seed=seed)
        encoder = "libx264rgb" if layout == "rgb24" else "libx264"
        options = f"-c:v {encoder} -pix_fmt {layout} -color_range pc -f h264 -"
        source = "-f rawvideo -pix_fmt rgb24 -s 64x48 -i -"
        stream += (part := ffmpeg(*f"{source} {options}".split(), input=rgb.tobytes()))
        planes = "-pix_fmt rgb24" if layout == "rgb24" else "-vf extractplanes=y"
        raw = ffmpeg(*f"-i - {planes} -f rawvideo -".split(), input=part)
        if layout == "rgb24":
            expected.extend(weigh(np.frombuffer(raw, np.uint8).reshape(rgb.shape)))
        elif "10" in layout:
            expected.extend(np.frombuffer(raw, "<u2").reshape(6, 48, 64) / 1023 * 255 + 0.5)
        else:
            expected.extend(np.frombuffer(raw, np.uint8).reshape(6, 48, 64))
    (path := tmp_path / "joined.h264").write_bytes(stream)
    assert_array_equal(list(frames(path, n_threads=n_threads)), np.array(expected).astype("u1"))


@pytest.mark.parametrize("through_pipe", [False, True])
@pytest.mark.parametrize("name", [name for name in KINDS if name not in STREAMS])
def test_a_cut_is_an_error_after_frames_that_are_right(clip, name, through_pipe):
    whole = {np.asarray(frame).tobytes() for frame in frames(clip(name))}
    for copy in changed(clip(name), lambda data, at: data[:at]):
        given, error = read(copy, through_pipe)
        # These two pass a part of a frame on, which the decoder finds out.
        is_mended = name.endswith((".nut", ".wmv"))
        assert ("damaged" if is_mended else "truncated") in error
        assert sum(np.asarray(frame).tobytes() not in whole for frame in given) <= is_mended


@pytest.mark.parametrize("name", ["h264.ts", "h265.ts"])
def test_a_transport_stream_that_ends_within_a_packet_is_cut(clip, name):
    for copy in changed(clip(name), lambda data, at: data[: at | 1]):
        assert "damaged" in read(copy)[1]


@pytest.mark.parametrize("n_threads", [0, 16])
@pytest.mark.parametrize("name", CHECKED)
def test_a_hole_is_an_error_after_the_frames_behind_it(clip, name, n_threads):
    last = read(clip(name))[0][-1]

    def zeroed(data, at):
        return data[:at] + bytes(len(data) // 50) + data[at + len(data) // 50 :]

    for copy in changed(clip(name), zeroed):
        given, error = read(copy, n_threads=n_threads)
        assert "damaged" in error
        assert_array_equal(given[-1], last)
    with pytest.warns(RuntimeWarning, match="damaged"):
        assert len(list(frames(copy, errors="warn", n_threads=n_threads))) == len(given)


def with_holes(path, count):
    """Each loses several frames, and some a keyframe. The last group is whole."""
    data, dice = path.read_bytes(), random.Random(1)
    for _ in range(count):
        at, size = int(dice.uniform(0.2, 0.6) * len(data)), int(dice.uniform(0.02, 0.2) * len(data))
        (copy := path.with_stem("copy")).write_bytes(data[:at] + bytes(size) + data[at + size :])
        yield copy


HOLED = ["h264.mp4", "h265.mp4", "h264.mkv", "h265.mkv", "h264.ts", "open-groups.ts", "mpeg2.ts"]


@pytest.mark.filterwarnings("ignore:.*damaged")
@pytest.mark.parametrize("name", HOLED)
def test_frames_behind_a_hole_keep_their_times(clip, name):
    for path in with_holes(clip(name), 20):
        times = [frame.timestamp for frame in frames(path, errors="warn")]
        assert times == sorted(set(times))
        assert times[-5:] == pytest.approx(np.arange(COUNT)[-5:] / 30, abs=1e-3)


@pytest.mark.parametrize("through_pipe", [False, True])
@pytest.mark.parametrize("name", HOLED)
def test_a_selection_has_its_frames_or_an_error(clip, name, through_pipe):
    for path in with_holes(clip(name), 3):
        for first in range(0, COUNT, 2):
            given, error = read(path, through_pipe, start=first / 30, end=(first + 2) / 30)
            assert "damaged" in error if error else len(given) == 2, first
            assert first > 0 or not error


@pytest.mark.parametrize("name", STREAMS)
def test_a_capture_that_begins_between_keyframes_is_no_damage(clip, name):
    whole, _ = read(clip(name))
    for copy in changed(clip(name), lambda data, at: data[at // 188 * 188 :]):
        given, error = read(copy)
        assert (error, given[0].timestamp) == (None, 0)
        assert_array_equal(given, whole[-len(given) :])


@pytest.mark.parametrize("name", ["h264.ts", "h265.ts", "mpeg2.ts"])
@pytest.mark.parametrize("padding", [0, 188 * 9])
def test_joined_streams_are_no_damage_and_their_times_go_on(clip, tmp_path, name, padding):
    (path := tmp_path / name).write_bytes((clip(name).read_bytes() + bytes(padding)) * 2)
    times = [frame.timestamp for frame in frames(path)]
    assert times == pytest.approx(np.arange(2 * COUNT) / 30, abs=1e-3)


def test_display_times_that_are_called_decoding_times(clip, tmp_path):
    """mkvmerge stores MPEG-4 so, under a header of Video for Windows."""
    how = "-bf 2 -bsf:v dump_extra -write_crc32 0"
    ffmpeg("-i", clip("h264.mp4"), "-c:v", "mpeg4", *how.split(), path := tmp_path / "a.mkv")
    data = path.read_bytes().replace(b"V_MPEG4/ISO/ASP", b"V_MS/VFW/FOURCC")
    header = struct.pack("<iiihh4s20x", 40, 256, 144, 1, 24, b"FMP4")
    at = data.index(b"\0\0\1\xb0")
    path.write_bytes(data[:at] + header + data[at + len(header) :])
    times = [frame.timestamp for frame in frames(path)]
    assert times == pytest.approx(np.arange(COUNT) / 30, abs=1e-3)


def test_a_playlist_is_read_on_after_a_change_of_folder(clip, tmp_path, monkeypatch):
    ffmpeg("-i", clip("h264.mp4"), "-c", "copy", "-hls_time", "0.4", tmp_path / "a.m3u8")
    monkeypatch.chdir(tmp_path)
    source = frames("a.m3u8")
    monkeypatch.chdir("/")
    assert_array_equal(list(source), list(frames(clip("h264.mp4"))))


@pytest.mark.filterwarnings("error")
def test_a_loop_that_stops_early_is_told_of_the_spoiled_frames_that_it_got(clip, tmp_path):
    data = clip("h264.mp4").read_bytes()
    middle = len(data) // 2
    (path := tmp_path / "a.mp4").write_bytes(data[:middle] + bytes(999) + data[middle + 999 :])
    with frames(path) as source:
        assert len(list(islice(source, 10))) == 10
    with pytest.warns(RuntimeWarning, match="damaged") as told, frames(path) as source:
        assert len(list(islice(source, 50))) == 50
    assert len(told) == 1
