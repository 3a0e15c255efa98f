"""What a loop over frames() gets: NumPy arrays, batches, and a camera that comes back."""

import contextlib
import copy
import pickle
import socket
import threading
import time
from itertools import islice

import numpy as np
import pytest
from cudagray import SourceError, frames, to_gray
from media import EXACT, recipe, write_video
from numpy.testing import assert_array_equal
from PIL import Image

LIVE = "videotestsrc is-live=true ! video/x-raw,width=64,height=48,framerate=100/1"


def test_a_frame_is_an_array_that_knows_its_origin(video):
    frame, gray = next(frames(video.path, start=0.2)), video.gray[5].astype(np.uint8)
    origin = (pytest.approx(0.2), 5, str(video.path))
    for same in [
        frame,
        frame[:],
        frame.copy(),
        copy.deepcopy(frame),
        pickle.loads(pickle.dumps(frame)),
    ]:
        assert_array_equal(same, gray, strict=True)
        assert (same.timestamp, same.index, same.path) == origin
    assert (type(frame - frame), type(frame.max()), frame.mean()) == (
        np.ndarray,
        np.uint8,
        gray.mean(),
    )
    assert_array_equal(Image.fromarray(frame), gray)
    assert_array_equal(to_gray(frame[2:9, 4:], "GRAY8"), gray[2:9, 4:])
    assert_array_equal(pytest.importorskip("cv2").flip(frame, 0), gray[::-1])
    frame //= 2
    assert_array_equal(frame, gray // 2)


def test_batches_are_contiguous_and_their_parts_keep_the_right_times(video):
    batches = list(frames(video.path, step=2, batch=8))
    assert [batch.shape for batch in batches] == [(8, 96, 202), (8, 96, 202), (4, 96, 202)]
    assert all(batch.flags.c_contiguous for batch in batches)
    assert_array_equal(np.concatenate(batches), video.gray[::2])
    batch = pickle.loads(pickle.dumps(batches[1]))
    assert batch.timestamps == pytest.approx(np.arange(16, 32, 2) / 25)
    assert [frame.index for frame in batch] == list(range(16, 32, 2))
    for key, indices in [
        (np.s_[::-3], [30, 24, 18]),
        (np.s_[[1, 1], 5:], [18, 18]),
        (np.s_[:2, ..., 9:], [16, 18]),
        (np.s_[..., 1::-1, :, :], [18, 16]),
        (np.s_[:2, None], [16, 18]),
    ]:
        assert batch[key].astype("f4").indices.tolist() == indices
    for other in [
        batch[:, 0],
        batch.T,
        batch.reshape(4, -1, 202),
        batch[batch > 9],
        batch[:, [0], :, None][0],
    ]:
        assert (other.timestamps, other.timestamp) == (None, None)


def test_a_batch_loses_no_frame_before_a_failure(tmp_path, photos):
    gray = write_video(path := tmp_path / "cut.mkv")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    source = frames(path, batch=32)
    assert_array_equal(batch := next(source), gray[: max(len(batch), 15)])
    with pytest.raises(SourceError, match="truncated"):
        next(source)
    with pytest.raises(SourceError, match="one size"):
        list(frames(photos.folder, batch=2))


def test_a_live_source_is_selected_from():
    batch = next(frames(pipeline=LIVE, step=3, batch=4, latest=True))
    assert np.diff(batch.indices).tolist() == [3, 3, 3]
    times = [frame.timestamp for frame in frames(pipeline=LIVE, end=0.5, fps=10)]
    assert (
        times and len({int(time * 10 + 1e-6) for time in times}) == len(times) and max(times) < 0.5
    )


@pytest.mark.parametrize(
    "keywords",
    [
        {"start": -1}, {"start": np.nan}, {"start": "1"}, {"start": 2, "end": 1}, {"fps": 0},
        {"fps": np.inf}, {"step": 0}, {"step": 1.5}, {"batch": 0},
    ],
    ids=str,
)  # fmt: skip
def test_a_selection_with_no_meaning_is_refused(video, keywords):
    with pytest.raises((TypeError, ValueError), match=[*keywords][-1]):
        frames(video.path, **keywords)


@pytest.fixture
def camera(tmp_path, monkeypatch):
    """Serves a connection for each answer, which is a status or the frames. It notes their times."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    gray = write_video(tmp_path / "in.ts", 10, 64, 48, EXACT)
    stream, calls = (tmp_path / "in.ts").read_bytes(), []

    def serve(*statuses):
        def answer():
            for status in statuses:
                with contextlib.suppress(OSError), server.accept()[0] as client:
                    client.recv(9999)
                    calls.append(time.monotonic())
                    client.sendall(
                        f"HTTP/1.0 {status} X\r\n\r\n".encode() + stream * (status == 200)
                    )

        threading.Thread(target=answer, daemon=True).start()
        return f"http://127.0.0.1:{server.getsockname()[1]}/camera", gray, calls

    with socket.create_server(("127.0.0.1", 0)) as server:
        yield serve


def test_a_camera_is_opened_again_until_it_refuses_the_password(camera):
    url, gray, calls = camera(503, 200, 404, 200, 401)
    got = []
    with pytest.warns(RuntimeWarning) as warned, pytest.raises(SourceError, match="401"):
        got.extend(frames(url, reconnect=True))
    assert_array_equal(got, [*gray, *gray])
    assert [frame.index for frame in got] == list(range(20))
    assert (np.diff(calls) >= [0.25, 0.5, 1, 2]).all()
    steps = np.diff([frame.timestamp for frame in got])
    assert steps[9] >= 1.5 and np.delete(steps, 9) == pytest.approx(0.04)
    texts = [str(warning.message).split(": ")[1][:12] for warning in warned]
    assert texts == ["waiting for ", "reconnecting", "reconnecting"]


def test_a_selection_ends_while_the_camera_is_down(camera):
    url, gray, _ = camera(200, *[503] * 9)
    with pytest.warns(RuntimeWarning, match="reconnecting"):
        assert_array_equal(list(frames(url, reconnect=True, end=1)), gray)


def test_what_never_was_a_camera_is_not_tried_again(camera, video):
    with pytest.raises(SourceError, match="404"):
        next(frames(camera(404)[0], reconnect=True))
    assert_array_equal(list(frames(video.path, reconnect=True)), video.gray)


def test_a_live_pipeline_is_started_again():
    line = LIVE.replace("is-live", "num-buffers=3 is-live")
    with pytest.warns(RuntimeWarning, match="reconnecting"):
        times = [frame.timestamp for frame in islice(frames(pipeline=line, reconnect=True), 5)]
    assert (np.diff(times) > 0).all() and len(times) == 5


def test_the_recipe_for_a_camera(run_python, camera):
    program = recipe("reconnect=True").replace("rtsp://camera/stream", camera(200, 200, 401)[0])
    run = run_python(f"try: exec({program!r})\nexcept RuntimeError as error: print(error)")
    assert "401" in run.stdout and len(run.stdout.splitlines()) > 2
    assert run.stderr.count("reconnecting at") == 2
