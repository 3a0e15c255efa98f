"""Several decoders give what one does, and no more are opened than pay."""

import http.server
import os
import random
import re
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cudagray
import numpy as np
import pytest
from generated import BARE_X264, KINDS, OPEN_X264, OPEN_X265, field_pictures, generate
from media import fed_pipe, ffmpeg, looped, rotated
from numpy.testing import assert_array_equal
from seeking_test import DEVICES, SEEDS, check_against_the_loop, on_host

# Each is one group, or only a decoder knows where its frames begin.
UNSPLIT = {
    "one-group.mp4",
    "refresh.mp4",
    "refresh.ts",
    "late-refresh.ts",
    "lost-frame.mp4",
    "packed-b-frames.avi",
    "wmv2.wmv",
    "theora.ogv",
    "pictures.mjpeg",
    "animation.gif",
    "animation.webp",
}
AGAIN = "again, on the first decoder"


@pytest.fixture
def log(monkeypatch, capfd):
    """Returns what was logged since the last call."""
    monkeypatch.setenv("CUDAGRAY_VERBOSE", "1")
    return lambda: capfd.readouterr().err


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setenv("CUDAGRAY_SPLIT_ALWAYS", "1")


@pytest.fixture
def one_core(eager):
    """What frame threads make of damage varies from run to run, so each decoder gets one thread."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    yield
    os.sched_setaffinity(0, cores)


def by_workers(text):
    return sum(map(int, re.findall(r"a worker has given (\d+) frames", text)))


def most_workers(text):
    return max(map(int, re.findall(r"starting worker (\d+)", text)), default=0)


def played(path, **keywords):
    """Each frame's pixels, its index and its time, and the error at the end."""
    pixels, labels = [], []
    try:
        for frame in cudagray.frames(path, **keywords):
            pixels.append(on_host(frame))
            labels.append((frame.index, frame.timestamp))
    except cudagray.SourceError as error:
        return np.array(pixels), labels, str(error)
    return np.array(pixels), labels, None


def check_against_one_decoder(path, device="cpu", **keywords):
    expected = played(path, n_threads=1, **keywords)
    given = played(path, device=device, **keywords)
    assert given[1:] == expected[1:]
    assert_array_equal(given[0], expected[0], strict=True)
    return expected[0]


def clip(path, count, codec=BARE_X264, size="208x160", group=10, seed=0):
    scene = f"testsrc2=s={size},noise=c0s=9:c0f=t:c0_seed={seed},trim=end_frame={count}"
    options = codec.format(g=group, b=2).split()
    ffmpeg("-f", "lavfi", "-i", scene, "-pix_fmt", "yuv420p", *options, path)
    return path


@pytest.fixture(scope="module")
def heavy(tmp_path_factory):
    """Decoding it takes far longer than a loop over it, on any machine: 1,200 frames in groups of 20."""
    folder = tmp_path_factory.mktemp("heavy")
    part = clip(folder / "part.mp4", 40, f"{BARE_X264} -qp 14", "640x360", 20)
    return looped(part, 30)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", KINDS)
def test_any_kind_of_video_is_one_decoders(eager, log, tmp_path, name, seed, device):
    if (name, device) == ("late-refresh.ts", "cuda"):
        pytest.skip("FFmpeg may give its first frames before they are whole, in another grey")
    path = generate(tmp_path, name, seed, "96x64" if device == "cpu" else "208x160", 100)
    check_against_one_decoder(path, device)
    text = log()
    assert name in UNSPLIT or by_workers(text) > 0
    assert AGAIN not in text  # It would hide a worker's fault.
    check_against_the_loop(path, seed, device)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "keywords",
    [
        {"size": (33, None), "dtype": "uint16"},
        {"size": (40, 50), "scale_method": "nearest", "input_range": "full"},
        {"start": 0.5, "end": 2.1, "step": 3},
        {"end": 1.3},
    ],
    ids=str,
)
def test_workers_heed_the_options(eager, log, tmp_path, keywords, device):
    path = rotated(clip(tmp_path / "clip.mp4", 70), 90)
    expected = check_against_one_decoder(path, device, **keywords)
    assert by_workers(log()) > 0
    batches = cudagray.frames(path, device=device, batch=16, **keywords)
    assert_array_equal(np.vstack(list(map(on_host, batches))), expected)


def test_both_fields_of_a_frame_go_to_one_worker(eager, log, tmp_path):
    stream, luma = field_pictures(range(20, 220, 4), 7)
    (path := tmp_path / "fields.h264").write_bytes(stream)
    assert_array_equal(played(path, input_range="full")[0], luma)
    assert by_workers(log()) > 0


def edited(path, edits):
    """With an edit list of these starts and lengths, in seconds. Its tables must be at its end."""
    data = bytearray(path.read_bytes())
    moov = data.rindex(b"moov") - 4

    def box(name):
        return data.index(name, moov) - 4

    def number(place):
        return int.from_bytes(data[place : place + 4], "big")

    elst = box(b"elst")
    movie, media, offset = number(box(b"mvhd") + 20), number(box(b"mdhd") + 20), number(elst + 20)
    rows = [(length * movie, start * media + offset, 1 << 16) for start, length in edits]
    size, old_size = 16 + 12 * len(rows), number(elst)
    for outer in [moov, box(b"trak"), box(b"edts")]:
        data[outer : outer + 4] = (number(outer) + size - old_size).to_bytes(4, "big")
    table = np.array([0, len(rows), *np.ravel(rows)]).round().astype(">i4")
    data[elst : elst + old_size] = size.to_bytes(4, "big") + b"elst" + table.tobytes()
    (copy := path.with_stem("edited")).write_bytes(data)
    return copy


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("codec", [OPEN_X264, OPEN_X265])
def test_open_groups_that_are_spliced_give_one_decoders_frames(one_core, log, tmp_path, codec):
    path, dice = clip(tmp_path / "clip.mp4", 400, codec, "64x64", 25), random.Random(0)
    for _ in range(20 * len(SEEDS)):
        edits = [(dice.uniform(0, 11), dice.uniform(2, 5)) for _ in range(dice.randint(2, 4))]
        given, expected = (played(edited(path, edits), n_threads=n, errors="warn") for n in [0, 1])
        assert given[1:] == expected[1:], edits
    text = log()
    assert by_workers(text) > 0 and (codec == OPEN_X264 or "out of order" in text)


def spans_of_packets(path):
    command = ["ffprobe", "-v", "error", "-show_entries", "packet=pos,size", "-of", "compact", path]
    sizes_and_places = re.findall(
        r"size=(\d+)\|pos=(\d+)", subprocess.check_output(command, text=True)
    )
    return [(int(place), int(size)) for size, place in sizes_and_places]


@pytest.mark.parametrize("seed", range(4 * len(SEEDS)))
@pytest.mark.parametrize(
    "codec", [BARE_X264, OPEN_X264, OPEN_X265, "-c:v mpeg4 -q:v 3 -g {g}", "-c:v libvpx-vp9 -g {g}"]
)
def test_damage_is_told_at_one_decoders_frame(one_core, log, tmp_path, codec, seed):
    path, dice = clip(tmp_path / "clip.mp4", 70, codec, "96x64"), random.Random(seed)
    data, packet = bytearray(path.read_bytes()), dice.choice([30, dice.randrange(20, 40)])
    place, size = spans_of_packets(path)[packet]
    for _ in range(12):
        data[place + dice.randrange(5, size)] = dice.randrange(1, 256)
    path.write_bytes(data)

    expected, given = played(path, n_threads=1), played(path)
    assert given[1:] == expected[1:]
    assert by_workers(log()) > 0
    # FFmpeg conceals damage with the frames before it, but also with what its buffers held.
    is_sound = [not 16 <= index < 52 for index, _ in expected[1]]
    assert_array_equal(given[0][is_sound], expected[0][is_sound])
    assert "264" not in codec or np.abs(given[0] - expected[0].astype(int)).mean((1, 2)).max() < 8


@pytest.mark.parametrize("ending", ["ts", "mkv"])
@pytest.mark.parametrize("selection", [{}, {"step": 3}], ids=str)
def test_a_cut_file_gives_one_decoders_frames_first(one_core, tmp_path, ending, selection):
    path = clip(tmp_path / f"clip.{ending}", 90)
    os.truncate(path, path.stat().st_size * 3 // 4 // 188 * 188 + 77)
    given, expected = played(path, **selection), played(path, n_threads=1, **selection)
    assert given[1:] == expected[1:] and given[2] is not None
    assert_array_equal(given[0][:-4], expected[0][:-4])  # The last may be concealed.


def test_a_waiting_consumer_gets_more_decoders(log, heavy):
    expected = played(heavy, size=(64, 36), n_threads=1, end=1.6)[0]
    assert most_workers(log()) == 0
    for threads in [2, 3]:
        batch = next(cudagray.frames(heavy, size=(64, 36), n_threads=threads, batch=1200))
        assert_array_equal(batch, np.tile(expected, (30, 1, 1)))
        assert 1 < most_workers(log()) <= threads


def test_a_short_read_a_slow_loop_and_a_pipe_keep_to_one(log, heavy, tmp_path):
    with cudagray.frames(heavy, n_threads=4) as source:
        for _ in range(20):
            next(source)
    for _ in cudagray.frames(heavy, n_threads=4, end=2.4):
        time.sleep(0.06)
    ffmpeg(
        "-i", heavy, "-c", "copy", "-frames", "300", stream := tmp_path / "heavy.mkv"
    )  # It states its length.
    with fed_pipe(tmp_path / "pipe", stream.read_bytes()) as pipe:
        assert len(next(cudagray.frames(pipe, n_threads=4, batch=999))) == 300
    assert most_workers(log()) == 0


def test_a_server_that_keeps_time_is_not_read_ahead(eager, tmp_path):
    """Before each piece, it waits a while for nearly all the frames that it has sent to be taken."""
    path, taken = clip(tmp_path / "clip.mkv", 400, f"{BARE_X264} -qp 10"), threading.Condition()
    data, places, count = path.read_bytes(), [place for place, _ in spans_of_packets(path)], 0
    is_in_step = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", len(data))
            self.end_headers()
            self.wfile.write(data[: places[150]])
            for packet in range(150, 390, 10):
                time.sleep(0.05)
                with taken:
                    is_in_step.append(taken.wait_for(lambda least=packet - 30: count > least, 0.5))
                self.wfile.write(data[places[packet] : places[packet + 10]])
            self.wfile.write(data[places[390] :])

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        for _ in cudagray.frames(f"http://127.0.0.1:{server.server_port}/clip.mkv", n_threads=6):
            with taken:
                count += 1
                taken.notify()
    assert count == 400 and any(is_in_step[-8:])


def test_a_data_loaders_worker_keeps_to_its_share(run_python, heavy):
    program = """
import os, sys, types, cudagray
video = cudagray.Video(sys.argv[1], size=(64, 36))
worker = types.SimpleNamespace(num_workers=len(os.sched_getaffinity(0)))
sys.modules["torch.utils.data"] = types.SimpleNamespace(get_worker_info=lambda: worker)
before = len(os.listdir("/proc/self/task"))
for index in range(400):
    video[index]
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert run_python(program, heavy).stdout == "0\n"


@pytest.mark.parametrize("group", [2, 12, 100])
def test_memory_has_its_bound_at_full_size_in_4k(eager, run_python, tmp_path, group):
    codec = f"-c:v libx264 -preset ultrafast -g {group} -frames 100"
    ffmpeg("-f", "lavfi", "-i", "color=s=3840x2160", *codec.split(), path := tmp_path / "4k.mp4")
    program = """
import resource, sys, time, cudagray
for frame in cudagray.frames(sys.argv[1], n_threads=int(sys.argv[2])):
    time.sleep(0.5 * (frame.index == 14))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""
    one, four = (int(run_python(program, path, threads).stdout) for threads in "14")
    ahead, decoders = 4 * 64, 8 * 4 * 12  # In MiB. All of its grey has 790.
    assert four - one < ahead + decoders


def threads():
    return len(os.listdir("/proc/self/task"))


def test_closing_ends_every_thread(eager, heavy):
    before = threads()
    for count in [1, 25, 70]:
        with cudagray.frames(heavy) as source, cudagray.Video(heavy) as video:
            for index in range(count):
                assert_array_equal(next(source), video[index])
    deadline = time.monotonic() + 4  # Before idle decoders would go by themselves.
    while threads() > before and time.monotonic() < deadline:
        time.sleep(0.01)
    assert threads() <= before


@pytest.mark.parametrize("device", DEVICES)
def test_ctrl_c_a_fork_and_an_exit_come_while_workers_decode(eager, run_python, heavy, device):
    program = """
import os, signal, sys, warnings, cudagray
path, device = sys.argv[1:]
video, source = cudagray.Video(path, device=device), cudagray.frames(path, device=device)
signal.signal(signal.SIGALRM, signal.default_int_handler)
try:
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    while True:
        video[::2]
except KeyboardInterrupt:
    print(video[500].index, flush=True)
for index in range(30):
    video[index], next(source)
warnings.simplefilter("ignore", DeprecationWarning)
if os.fork() == 0:
    print(len(cudagray.Video(path)[:90] if device == "cuda" else video[30:120]), flush=True)
    os._exit(0) if device == "cuda" else sys.exit()
print(os.wait()[1], [video[index].index for index in range(30, 90)][-1])
import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(video))  # It is never closed.
"""
    run = run_python(program, heavy, device)
    assert (run.stdout, run.stderr) == ("500\n90\n0 89\n", "")


@pytest.mark.parametrize("device", DEVICES)
def test_files_of_nearly_one_kind_keep_their_own_frames(eager, log, tmp_path, device):
    """Decoders on NVDEC pass from file to file."""
    x265 = f"{OPEN_X265}:open-gop=0"
    codecs = [
        BARE_X264,
        BARE_X264,
        f"{BARE_X264}:cabac=0",
        f"{BARE_X264}:cqm=jvt",
        f"{BARE_X264} -bsf:v h264_metadata=video_full_range_flag=1",
        f"{BARE_X264} -color_range pc",
        f"{BARE_X264} -bsf:v h264_metadata=display_orientation=insert:rotate=180",
        x265,
        f"{x265}:signhide=1",
        f"{x265} -pix_fmt yuv420p10le",
    ]
    paths = [
        clip(tmp_path / f"{seed}.{ending}", 35, codec, seed=seed)
        for seed, codec in enumerate(codecs)
        for ending in ["mp4", "ts"]
    ]
    paths.append(rotated(paths[0], 90))
    expected = {path: played(path, n_threads=1)[0] for path in paths}
    stop = threading.local()

    def read(path):
        stop.count = getattr(stop, "count", 0) % 35 + 11  # Most are left in the midst of a group.
        with cudagray.frames(path, device=device) as source:
            for frame, gray in zip(source, expected[path][: stop.count]):
                assert_array_equal(on_host(frame), gray, str(path))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(read, random.Random(0).sample(3 * paths, 3 * len(paths))))
    assert AGAIN not in log()
