"""Imports, forks, signals, memory and exits, each in an interpreter of its own."""

import importlib.util
import itertools
import os
import random
from pathlib import Path

import cudagray
import pytest
from media import ffmpeg, has_gstreamer

FAILS_AND_WORKS = """
import sys, importlib
def exercise(name):
    module = importlib.import_module(name)
    if name == "gi":
        module.require_version("Gst", "1.0")
        importlib.import_module("gi.repository.Gst").init([])
    failing = {
        "cudagray": [
            lambda: module.to_gray(sys.modules["numpy"].zeros((9, 9), "u1"), "RGB"),
            lambda: next(module.frames(pipeline="videotestsrc ! cudatogray cuda-device-id=99")),
            lambda: next(module.frames(sys.argv[1])),
        ],
        "cv2": [lambda: module.cvtColor(None, 6)],
        "torch": [lambda: module.zeros(2) + module.zeros(3)],
    }
    for call in failing.get(name, []):
        try:
            call()
        except Exception:
            continue
        sys.exit(name + " raised nothing")
for name in sys.argv[2:] * 2:
    exercise(name)
print(len(list(sys.modules["cudagray"].frames(pipeline="videotestsrc num-buffers=3"))))
"""


@pytest.mark.parametrize(
    "order",
    [
        order
        for other in ["numpy", "av", "cv2", "torch", "gi"]
        for order in itertools.permutations([other, "cudagray"])
    ],
    ids="-".join,
)
def test_exceptions_unwind_in_any_order_of_imports(run_python, tmp_path, order):
    if not all(map(importlib.util.find_spec, order)):
        pytest.skip("not installed")
    # Its error is thrown through libjpeg.
    damaged = tmp_path / "damaged.jpg"
    ffmpeg(*["-f", "lavfi", "-i", "testsrc", "-frames", "1"], damaged)
    damaged.write_bytes(damaged.read_bytes()[:100])
    assert run_python(FAILS_AND_WORKS, damaged, *order).stdout == "3\n"


DECODES_WITH_EACH = """
import importlib, sys, numpy
video, av1, photo = sys.argv[1:4]
def decode(name, module):
    if name == "cudagray":
        frames, picture = [len(module.Video(path)[:]) for path in (video, av1)], module.read(photo)
    elif name == "av":
        frames = [len(list(module.open(path).decode(video=0))) for path in (video, av1)]
        picture = next(module.open(photo).decode(video=0)).to_ndarray(format="gray")
    elif name == "cv2":
        capture, picture = module.VideoCapture(video), module.imread(photo, 0)
        frames = [len(list(iter(capture.grab, False)))]
    elif name == "PIL.Image":
        frames, picture = [], module.open(photo).convert("L")
    else:
        decoder = module.VideoDecoder(video)
        frames, picture = [len(decoder[:])], module.VideoDecoder(av1)[0][0]
    assert set(frames) <= {40} and numpy.shape(picture) == (48, 64), name
for name in sys.argv[4:] * 2:
    decode(name, importlib.import_module(name))
"""


@pytest.mark.parametrize("place", range(5))
def test_other_readers_work_beside_it_in_any_order(run_python, tmp_path, video, place):
    """Each brings its own copies of the same libraries."""
    others = ["av", "cv2", "PIL.Image", "torchcodec.decoders"]
    order = random.Random(place).sample(others, len(others))
    order.insert(place, "cudagray")
    order = [name for name in order if importlib.util.find_spec(name.split(".")[0])]
    source = ["-f", "lavfi", "-i", "testsrc=s=64x48", "-pix_fmt", "yuv420p", "-c:v", "libaom-av1"]
    ffmpeg(*source, "-cpu-used", "8", "-frames", "40", av1 := tmp_path / "av1.mp4")
    ffmpeg(*source, "-frames", "1", photo := tmp_path / "photo.avif")
    run_python(DECODES_WITH_EACH, video.path, av1, photo, *order)


def test_each_module_keeps_its_own_exceptions(run_python):
    if "FOREIGN_MODULE_DIR" not in os.environ:
        pytest.skip("meson builds the other module")
    program = """
import sys, cudagray, numpy
sys.path.append(sys.argv[1])
import foreign
def wrong_type():
    cudagray.to_gray(numpy.zeros((8, 8, 3)), "RGB")
def wrong_source():
    next(cudagray.frames(pipeline="nosuchsrc"))
for call in [wrong_source, wrong_type, foreign.fail, foreign.translate_everything, wrong_source, wrong_type]:
    try:
        call()
    except Exception as error:
        print(type(error).__name__)
"""
    raised = run_python(program, os.environ["FOREIGN_MODULE_DIR"]).stdout.split()
    assert raised == ["SourceError", "TypeError", "OverflowError", "SourceError", "TypeError"]


def test_the_version_is_the_changelogs():
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text()
    assert changelog.split("\n## ")[1].split()[0] == cudagray.__version__


def test_arrays_load_no_ffmpeg_and_files_on_the_host_no_gstreamer_or_cuda(run_python, video):
    program = """
import sys, cudagray, numpy
cudagray.to_gray(numpy.zeros((8, 8, 3), "u1"), "RGB")
assert "libavcodec" not in open("/proc/self/maps").read()
list(cudagray.frames(sys.argv[1]))
assert "libgst" not in open("/proc/self/maps").read()
assert "/dev/nvidia" not in open("/proc/self/maps").read()
assert not {"gi", "torch", "cupy"} & set(sys.modules)
"""
    run_python(program, video.path)


def test_threads_may_open_the_first_sources_together(run_python, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc", "-frames", "1", tmp_path / "a.png")
    program = """
import sys, cudagray, concurrent.futures
with concurrent.futures.ThreadPoolExecutor(6) as pool:
    print(list(pool.map(lambda _: len(list(cudagray.frames(sys.argv[1]))), range(6))))
"""
    for _ in range(4):
        assert run_python(program, tmp_path / "a.png").stdout == f"{[1] * 6}\n"


def test_a_signal_handler_may_raise_its_own_error(run_python):
    program = """
import signal, cudagray
def bark(*_):
    raise RuntimeError("watchdog")
source = cudagray.frames(pipeline="appsrc")
signal.signal(signal.SIGALRM, bark)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    next(source)
except RuntimeError as error:
    print(repr(error))
"""
    assert run_python(program).stdout == "RuntimeError('watchdog')\n"


FORKS = """
import multiprocessing, sys, cudagray, numpy
image = numpy.full((1080, 1920, 3), 77, "u1")
def convert(_):
    return int(cudagray.to_gray(image, "RGB", n_threads=4).mean())
def count(_):
    return len(list(cudagray.frames(sys.argv[1])))
def count_a_pipelines(_):
    try:
        return len(list(cudagray.frames(pipeline="videotestsrc num-buffers=2")))
    except cudagray.SourceError as error:
        return "spawn" in str(error)
def in_workers(work):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        print(pool.map(work, range(3)))
convert(0)
in_workers(convert)
in_workers(count_a_pipelines)
source = cudagray.frames(sys.argv[1])
frame = next(source)
count_a_pipelines(0)
list(cudagray.frames(sys.argv[2]))
in_workers(convert)
in_workers(count)
in_workers(count_a_pipelines)
import os
sys.stdout.flush()
if os.fork() == 0:
    sys.exit(0)
print(os.wait()[1], 1 + len(list(source)))
"""


def test_forked_workers(run_python, video):
    picture = Path(__file__).parents[2] / "docs/example.png"
    assert run_python(FORKS, video.path, picture).stdout.splitlines() == [
        "[77, 77, 77]",
        "[2, 2, 2]" if has_gstreamer() else "[False, False, False]",
        "[77, 77, 77]",
        "[40, 40, 40]",
        "[True, True, True]",
        "0 40",
    ]


def test_a_forked_worker_counts_its_own_cores(run_python):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("this needs two cores")
    program = """
import os, cudagray, numpy
image = numpy.zeros((2160, 3840, 3), "u1")
cudagray.to_gray(image, "RGB")
if os.fork() == 0:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    cudagray.to_gray(image, "RGB")
    os._exit(len(os.listdir("/proc/self/task")))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run_python(program).stdout == "1\n"


def test_pytorchs_data_loader_with_forked_workers(run_python):
    pytest.importorskip("torch")
    program = """
import cudagray, torch
images = [torch.full((3, 1080, 1920), level, dtype=torch.uint8) for level in range(8)]
gray = lambda batch: cudagray.to_gray(torch.stack(batch), "RGBP", size=(224, 224))
gray(images)
loader = torch.utils.data.DataLoader(
    images, 2, num_workers=2, collate_fn=gray, multiprocessing_context="fork")
print(torch.cat(list(loader)).amax((1, 2)).tolist())
"""
    assert run_python(program).stdout == f"{list(range(8))}\n"


def test_ctrl_c_ends_a_wait_and_the_source_can_go_on(run_python, tmp_path, video):
    program = """
import os, signal, sys, threading, cudagray
signal.signal(signal.SIGINT, signal.default_int_handler)
os.mkfifo(sys.argv[1])
source = cudagray.frames(sys.argv[1], timeout=None)
threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
try:
    next(source)
except KeyboardInterrupt:
    with open(sys.argv[1], "wb") as pipe, open(sys.argv[2], "rb") as file:
        pipe.write(file.read())
    print(len(list(source)))
"""
    assert run_python(program, tmp_path / "pipe", video.path).stdout == "40\n"


@pytest.mark.parametrize(
    "work",
    [
        "kept = next(source := cudagray.frames(pipeline='videotestsrc'))",
        "source = cudagray.frames(pipeline='appsrc', timeout=None)",
        "daemons(lambda: list(cudagray.frames(pipeline='appsrc', timeout=None)))",
        "daemons(lambda: [list(cudagray.frames(pipeline=short)) for _ in iter(int, 1)])",
        "daemons(lambda: [0 for frame in cudagray.frames(pipeline='videotestsrc')])",
        "daemons(lambda: [0 for _ in iter(int, 1) if cudagray.to_gray(image, 'RGB') is None])",
    ],
)
def test_the_interpreter_exits_in_silence(run_python, work):
    if "pipeline" in work and not has_gstreamer():
        pytest.skip("no GStreamer")
    program = f"""
import threading, time, cudagray, numpy
image = numpy.zeros((480, 640, 3), "u1")
short = "videotestsrc is-live=true num-buffers=20"
def daemons(work):
    for _ in range(4):
        threading.Thread(target=work, daemon=True).start()
    time.sleep(0.5)
{work}
"""
    assert run_python(program).stderr == ""


@pytest.mark.parametrize("live", ["false", "true"])
def test_memory_stays_bounded_behind_a_slow_consumer(run_python, live):
    program = f"""
import itertools, resource, time, cudagray
megabytes = lambda: int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() / 1e6
caps = "video/x-raw,format=NV12,width=1920,height=1080,framerate=1000/1"
source = cudagray.frames(pipeline="videotestsrc pattern=red is-live={live} ! " + caps, latest=True)
next(source)
before = megabytes()
time.sleep(1)
for frame in itertools.islice(source, 300):
    pass
print(megabytes() - before)
"""
    assert float(run_python(program).stdout) < 100
