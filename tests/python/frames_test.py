"""frames() on the host. tests/command has the cases for each kind of file."""

import gc
import http.server
import os
import pickle
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from cudagray import SourceError, frames
from media import EXACT, TURNS, ffmpeg, rotated, write_video
from numpy.testing import assert_array_equal
from PIL import Image
from reference import demosaic, level, noise, scale, weigh

LIVE = "videotestsrc is-live=true ! video/x-raw,width=64,height=48,framerate=100/1"


def test_a_file_gives_every_frame_and_each_outlasts_the_loop(video):
    kept = list(frames(video.path))
    assert {(frame.shape, frame.device) for frame in kept} == {((96, 202), "cpu")}
    assert [frame.timestamp for frame in kept] == pytest.approx(np.arange(40) / 25)
    arrays = [np.asarray(frame) for frame in kept]
    del kept
    gc.collect()
    assert len(list(frames(video.path, input_range="full"))) == 40
    assert_array_equal(arrays, video.gray)


def test_arrays_are_views_of_one_writable_buffer(video):
    frame = next(frames(video.path))
    np.asarray(frame)[3, 5] = 255 - video.gray[0, 3, 5]
    assert np.from_dlpack(frame)[3, 5] == 255 - video.gray[0, 3, 5]
    assert not np.shares_memory(np.array(frame), np.asarray(frame))
    assert_array_equal(pickle.loads(pickle.dumps(frame)), frame)


def test_a_dropped_frames_memory_is_used_again(video):
    assert len({np.asarray(frame).ctypes.data for frame in frames(video.path)}) <= 5


def test_pytorch_takes_a_frame_with_no_copy(video):
    tensor = pytest.importorskip("torch").from_dlpack(frame := next(frames(video.path)))
    assert tensor.data_ptr() == np.asarray(frame).ctypes.data
    assert_array_equal(tensor, video.gray[0])


def test_drawing_on_a_frame_leaves_its_repeats_alone():
    line = "videotestsrc pattern=white num-buffers=1 ! video/x-raw,format=GRAY8 ! imagefreeze"
    for frame in islice(frames(pipeline=line), 20):
        assert np.asarray(frame).min() > 200
        np.asarray(frame)[:] = 0


@pytest.mark.parametrize(
    ("keywords", "size"),
    [
        ({"size": (50, 31)}, (50, 31)),
        ({"size": (101, None)}, (101, 48)),
        ({"size": (None, 48), "scale_method": "nearest", "n_threads": 2}, (101, 48)),
    ],
)
def test_sizes(video, keywords, size):
    expected = scale(video.gray, size, keywords.get("scale_method", "area"))
    assert_array_equal(list(frames(video.path, **keywords)), expected)


@pytest.mark.parametrize("degrees", TURNS)
def test_frames_are_upright(video, degrees):
    expected = np.rot90(video.gray, TURNS[degrees], (1, 2))
    assert_array_equal(list(frames(rotated(video.path, degrees))), expected)


@pytest.mark.parametrize("name", ['it\'s "a" vidéo ! %d.png', os.fsdecode(b"\xe9.png")])
def test_a_picture_of_any_name(tmp_path, name):
    Image.fromarray(rgb := noise(9, 13, 3)).save(tmp_path / name)
    expected = level(weigh(rgb, "bt709"), top=65535).astype(np.uint16)
    for source in [tmp_path / name, os.fsencode(tmp_path / name), (tmp_path / name).as_uri()]:
        [frame] = frames(source, method="bt709", dtype=np.uint16)
        assert_array_equal(np.asarray(frame), expected, strict=True)


def test_pipelines(video, tmp_path):
    with_sound = tmp_path / "sound.mkv"
    ffmpeg(
        *["-f", "lavfi", "-i", "sine=d=1.6", "-i"],
        video.path,
        *["-map", "0", "-map", "1", "-c", "copy"],
        with_sound,
    )
    decoded = frames(pipeline=f"filesrc location={with_sound} ! decodebin", latest=True)
    assert_array_equal(list(decoded), video.gray)

    (raw := noise(2, 12, 16, bits=12)).tofile(tmp_path / "raw")
    source = f"filesrc location={tmp_path}/raw blocksize=384"
    size = "width=16,height=12,framerate=1/1"
    mono = frames(pipeline=f"{source} ! video/x-raw,format=GRAY16_LE,{size}", significant_bits=12)
    assert_array_equal(list(mono), level(raw, 12))

    (raw := noise(24, 16)).tofile(tmp_path / "raw")
    [frame] = frames(pipeline=f"{source} ! video/x-bayer,format=grbg,{size.replace('12', '24')}")
    assert_array_equal(frame, demosaic(raw, "grbg"))


@pytest.mark.parametrize(
    ("keywords", "error", "text"),
    [
        ({}, TypeError, "either a source or a pipeline"),
        ({"source": "a", "pipeline": "b"}, TypeError, "either a source or a pipeline"),
        ({"source": "missing.mp4"}, FileNotFoundError, "missing.mp4"),
        ({"source": Path(__file__).parent}, SourceError, "a folder with no picture"),
        ({"source": "a\0b"}, ValueError, "null character"),
        ({"source": "nothing://x"}, SourceError, "nothing is not a supported scheme"),
        ({"source": __file__}, SourceError, "frames_test.py"),
        ({"pipeline": ""}, SourceError, "cannot read the pipeline"),
        ({"pipeline": "nosuchsrc"}, SourceError, 'no element "nosuchsrc"'),
        ({"pipeline": "videotestsrc color=1"}, SourceError, 'no property "color"'),
        ({"pipeline": "videotestsrc ! appsink"}, SourceError, "with no sink"),
        ({"pipeline": "videotestsrc ! jpegenc"}, SourceError, "must end in raw video"),
        ({"pipeline": "videotestsrc num-buffers=0"}, SourceError, "no frame"),
        ({"pipeline": "filesrc location=/missing ! decodebin"}, SourceError, "/missing"),
        ({"pipeline": "appsrc", "timeout": 1}, SourceError, "no frame came for 1 s"),
        ({"pipeline": LIVE, "device": "cuda:99"}, SourceError, "cuda:99|device 99"),
        ({"pipeline": LIVE, "device": "gpu"}, ValueError, "'cuda:N'"),
        ({"pipeline": LIVE, "device": "cuda", "backend": "cpu"}, ValueError, "backend"),
        ({"pipeline": LIVE, "size": (0, 0)}, ValueError, "width"),
        ({"pipeline": LIVE, "errors": "ignore"}, ValueError, "raise, warn"),
        ({"pipeline": LIVE, "timeout": 0}, ValueError, "timeout"),
        ({"pipeline": LIVE, "input_range": "tv"}, ValueError, "auto, full, limited"),
    ],
)
def test_errors_name_their_cause(keywords, error, text):
    with pytest.raises(error, match=text):
        next(frames(**keywords))


def test_frames_before_an_error_are_given_and_then_it_has_ended(tmp_path):
    path = tmp_path / "cut.mp4"
    gray = write_video(path, codec=EXACT + " -movflags faststart")
    os.truncate(path, path.stat().st_size // 2)
    source, seen = frames(path), []
    with pytest.raises(SourceError, match=re.escape(f"cannot read '{path}': it is truncated")):
        seen.extend(source)
    assert len(seen) > 10
    assert_array_equal(seen, gray[: len(seen)])
    assert list(source) == []


def test_each_thread_gets_its_own_pictures_cause(tmp_path):
    def cause(name):
        with pytest.raises(SourceError) as caught:
            next(frames(tmp_path / name))
        return str(caught.value)

    names = ["cut.png", "cut.jpg", "cut.tiff"]
    for name in names:
        Image.fromarray(noise(200, 200, 3)).save(tmp_path / name)
        os.truncate(tmp_path / name, 5000)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(cause, names * 20)) == [cause(name) for name in names] * 20


@pytest.mark.filterwarnings("error")
def test_closing_a_camera_within_a_frame_is_no_damage(monkeypatch):
    monkeypatch.setenv("http_proxy", "")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    parts = ffmpeg("-f", "lavfi", "-i", "testsrc=d=0.4", "-f", "mpjpeg", "-")
    parts = re.sub(rb"Content-length: \d+\r\n", b"", parts)
    with socket.create_server(("127.0.0.1", 0)) as server:
        source = frames(f"http://127.0.0.1:{server.getsockname()[1]}/camera")
        with server.accept()[0] as client, source:
            kind = b"Content-Type: multipart/x-mixed-replace; boundary=ffmpeg"
            client.sendall(b"HTTP/1.0 200 OK\r\n" + kind + b"\r\n\r\n" + parts)
            assert len(list(islice(source, 9))) == 9
            time.sleep(0.2)  # The source now waits for what follows the tenth.


def test_a_servers_errors_name_their_cause(monkeypatch):
    monkeypatch.setenv("http_proxy", "")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = http.server.BaseHTTPRequestHandler
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server, socket.socket() as closed:
        threading.Thread(target=server.handle_request, daemon=True).start()
        closed.bind(("127.0.0.1", 0))
        for port, text in [(server.server_port, "501"), (closed.getsockname()[1], "onnect")]:
            with pytest.raises(SourceError, match=text):
                next(frames(f"http://127.0.0.1:{port}/x"))


@pytest.mark.parametrize(
    "keywords",
    [
        {"source": "odd://me:se%cr@et@host/x?t=secret"},
        {"source": Path("odd://me:secret@host/x?t=secret")},
        {"pipeline": "filesrc location=odd://me:secret@host/x?t=secret ! decodebin"},
        {"pipeline": "videotestsrc pattern=odd://me:secret@host/x?t=secret"},
    ],
)
def test_errors_hold_no_secret(keywords):
    with pytest.raises((SourceError, OSError), match=r"odd:/+\*+@host/x\?t=\*+") as caught:
        next(frames(**keywords))
    assert "secret" not in str(caught.value)


RTSP_SERVER = """
import gi
gi.require_versions({"Gst": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, Gst, GstRtspServer
Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch("videotestsrc is-live=true ! video/x-raw,format=UYVY ! rtpvrawpay name=pay0 mtu=200")
server.get_mount_points().add_factory("/camera", factory)
server.attach()
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
"""


@pytest.fixture
def camera():
    pytest.importorskip("gi")
    with subprocess.Popen([sys.executable, "-c", RTSP_SERVER], stdout=subprocess.PIPE) as server:
        server.uri = f"rtspt://127.0.0.1:{int(server.stdout.readline())}/camera"
        yield server
        server.kill()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("keyword", ["source", "pipeline"])
def test_a_camera_closes_when_its_backlog_is_full(camera, keyword):
    given = {"source": camera.uri, "pipeline": f"rtspsrc location={camera.uri} ! rtpvrawdepay"}
    with frames(**{keyword: given[keyword]}) as source:
        assert next(source).shape == (240, 320)
        time.sleep(4)  # For 32,768 packets.


def test_a_camera_that_goes_away_is_an_error(camera):
    next(source := frames(camera.uri))
    camera.kill()
    with pytest.raises(SourceError, match="the live stream ended"):
        list(source)


def test_a_pipelines_frames_all_come_before_its_error():
    slow = "queue ! identity sleep-time=60000"
    source, seen = frames(pipeline=f"videotestsrc ! identity error-after=9 ! {slow}"), []
    with pytest.raises(SourceError, match="Failed after iterations"):
        seen.extend(source)
    assert len(seen) == 8


@pytest.mark.parametrize(
    ("size", "shape"), [(None, (48, 64)), ((32, None), (12, 32)), ((None, 24), (24, 64))]
)
def test_a_pipelines_frames_keep_their_shape(size, shape):
    caps = "video/x-raw,format=v210,width=64,height=48,pixel-aspect-ratio=2/1"
    [frame] = frames(pipeline=f"videotestsrc pattern=white num-buffers=1 ! {caps}", size=size)
    assert_array_equal(frame, np.full(shape, 255))


def slowly(source, count):
    return [(time.sleep(0.1), frame.timestamp)[1] for frame in islice(source, count)]


def test_latest_skips_a_live_sources_frames_and_no_files(video):
    assert max(np.diff(slowly(frames(pipeline=LIVE, latest=True), 8))) > 0.05
    assert np.diff(slowly(frames(pipeline=LIVE), 8)) == pytest.approx([0.01] * 7)
    assert slowly(frames(video.path, latest=True), 8) == pytest.approx(np.arange(8) / 25)


def test_latest_gives_the_very_last_frame_to_a_late_consumer():
    line = "videotestsrc pattern=ball num-buffers=10"
    *_, expected = frames(pipeline=line)
    source = frames(pipeline=line + " is-live=true", latest=True)
    time.sleep(2)
    [frame] = source
    assert_array_equal(frame, expected)


def descriptors():
    gc.collect()  # Earlier tests' sources and sockets.
    return len(os.listdir("/proc/self/fd"))


@pytest.mark.parametrize("way", ["break", "with", "close", "exception"])
def test_each_way_out_releases_the_source(video, way):
    list(frames(video.path))
    before = descriptors()
    if way == "break":
        for frame in frames(video.path):
            break
    elif way == "with":
        with frames(video.path) as source:
            frame = next(source)
    elif way == "close":
        frame = next(source := frames(video.path))
        source.close()
        source.close()
        assert list(source) == []
    else:
        with pytest.raises(KeyError), frames(video.path) as source:
            raise KeyError(frame := next(source))
    assert_array_equal(frame, video.gray[0])
    assert descriptors() <= before


def test_kept_frames_of_pipelines_hold_no_descriptors():
    def first():
        with frames(pipeline="videotestsrc") as source:
            return next(source)

    first()
    before = descriptors()
    kept = [first() for _ in range(20)]
    assert descriptors() < before + len(kept)


def test_a_wait_lets_another_thread_run_and_close_it():
    source = frames(pipeline="appsrc", timeout=None)
    threading.Timer(0.3, source.close).start()
    assert list(source) == []


def test_threads_read_their_own_sources_or_share_one(video):
    with ThreadPoolExecutor(6) as pool:
        for kept in pool.map(lambda _: list(frames(video.path)), range(6)):
            assert_array_equal(kept, video.gray)
        shared = [frame for part in pool.map(list, [frames(video.path)] * 6) for frame in part]
    assert_array_equal(sorted(shared, key=lambda frame: frame.timestamp), video.gray)
