"""What only a GPU shows: streams, graphs, NVDEC and frames that outlive their tensors."""

import re
import subprocess

import numpy as np
import pytest
from cudagray import SourceError, Video, frames, read, to_gray
from media import ORDINARY, PLAIN, TURNS, ffmpeg, has_gstreamer, looped, rotated, write_video
from numpy.testing import assert_array_equal
from reference import noise, scale, weigh

pytestmark = pytest.mark.gpu
CYCLES_IN_A_MILLISECOND = 2_000_000


class PyTorch:
    def __init__(self):
        self.module = torch = pytest.importorskip("torch")
        self.side = torch.cuda.Stream()
        self.is_idle = self.side.query

    def put(self, array):
        return self.module.tensor(array, device="cuda")

    def fetch(self, array):
        self.module.cuda.synchronize()
        return array.cpu().numpy()

    def on_side_stream(self):
        return self.module.cuda.stream(self.side)

    def stall(self, milliseconds):
        self.module.cuda._sleep(milliseconds * CYCLES_IN_A_MILLISECOND)


class CuPy:
    SPIN = """extern "C" __global__ void spin(long long cycles) {
        for (const long long start = clock64(); clock64() - start < cycles;) {}
    }"""

    def __init__(self):
        self.module = cupy = pytest.importorskip("cupy")
        self.side = cupy.cuda.Stream(non_blocking=True)
        self.spin = cupy.RawKernel(self.SPIN, "spin")
        self.put = cupy.array

    def is_idle(self):
        return self.side.done

    def fetch(self, array):
        self.module.cuda.Device().synchronize()
        return array.get()

    def on_side_stream(self):
        return self.side

    def stall(self, milliseconds):
        self.spin((1,), (1,), (np.int64(milliseconds * CYCLES_IN_A_MILLISECOND),))


@pytest.fixture(params=[PyTorch, CuPy])
def library(request):
    return request.param()


def test_a_conversion_only_queues_behind_the_current_streams_work(library):
    pixels = noise(480, 640, 3)
    late, image = library.put(pixels), library.put(0 * pixels)
    with library.on_side_stream():
        for delay in [0, 1000]:  # The first round loads the kernels, which may wait.
            library.fetch(image)
            image[...] = 0
            library.stall(delay)
            image[...] = late
            grays = [to_gray(view, "RGB") for view in [image, image[:, ::2]]]
        assert not library.is_idle()
    assert_array_equal(library.fetch(grays[0]), weigh(pixels))
    assert_array_equal(library.fetch(grays[1]), weigh(pixels[:, ::2]))


def test_pytorch_captures_even_a_first_conversion_in_a_graph(run_python):
    pytest.importorskip("torch")
    program = """
import cudagray, torch
image = torch.zeros((2, 90, 160, 3), dtype=torch.uint8, device="cuda")
with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
    grays = [cudagray.to_gray(image, "RGB", size=size) for size in [None, (80, 45), (33, 21)]]
for level in [7, 200]:
    image.fill_(level)
    graph.replay()
    print([gray.unique().tolist() for gray in grays])
"""
    assert run_python(program).stdout == "[[7], [7], [7]]\n[[200], [200], [200]]\n"


def test_pytorch_captures_a_graph_while_a_source_is_open(camera_video):
    library, totals = PyTorch(), []
    torch = library.module
    given = library.put(np.zeros((240, 322), np.uint8))
    for index, frame in enumerate(frames(camera_video.path, device="cuda")):
        if index % 10 == 0 and index < 60:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                total = given.sum()
        given.copy_(torch.from_dlpack(frame))
        graph.replay()
        totals.append(int(total))
    assert totals == camera_video.gray.sum((1, 2)).tolist()


def test_cupy_captures_a_conversion_in_a_graph():
    library, pixels = CuPy(), noise(90, 160, 3)
    image, out = library.put(0 * pixels), library.put(pixels[:21, :33, 0].copy())
    with library.side as stream:
        stream.begin_capture()
        to_gray(image, "RGB", size=(33, 21), out=out)
        graph = stream.end_capture()
        image.set(pixels)
        graph.launch()
    assert_array_equal(library.fetch(out), scale(weigh(pixels), (33, 21)))


@pytest.mark.parametrize("degrees", TURNS)
def test_tensors_outlast_the_loop(library, camera_video, degrees):
    source = frames(rotated(camera_video.path, degrees), device="cuda")
    tensors = [library.module.from_dlpack(frame) for frame in source]
    del source
    assert len(list(frames(camera_video.path, device="cuda", input_range="full"))) == 100
    expected = np.rot90(camera_video.gray, TURNS[degrees], (1, 2))
    assert_array_equal([library.fetch(tensor) for tensor in tensors], expected)


def test_a_copy_follows_the_streams_work_and_is_apart_from_its_frame(library, camera_video):
    frame = next(frames(camera_video.path, device="cuda"))
    view = library.module.from_dlpack(frame)
    with library.on_side_stream():
        library.stall(50)
        view[0] = 7
        copy = library.module.from_dlpack(frame, copy=True)
        view[1] = 9
    expected = camera_video.gray[0].copy()
    expected[0] = 7
    assert_array_equal(library.fetch(copy), expected)
    expected[1] = 9
    assert_array_equal(np.from_dlpack(frame, device="cpu"), expected)


def test_cupy_12_is_not_asked_for_another_devices_stream(monkeypatch):
    library, pixels = CuPy(), noise(9, 16, 3)
    current = library.module.cuda.get_current_stream
    monkeypatch.setattr(library.module.cuda, "get_current_stream", lambda: current())
    assert_array_equal(library.fetch(to_gray(library.put(pixels), "RGB")), weigh(pixels))


@pytest.mark.parametrize("taken_on_side_stream", [True, False])
@pytest.mark.parametrize(
    ("fixture", "degrees"), [("camera_video", 0), ("camera_video", 90), ("video", 0)]
)
def test_a_slow_consumer_on_a_side_stream(library, request, fixture, degrees, taken_on_side_stream):
    video = request.getfixturevalue(fixture)
    times = 400 // len(video.gray)
    expected = np.tile(np.rot90(video.gray, TURNS[degrees], (1, 2)), (times, 1, 1))
    path = rotated(looped(video.path, times), degrees)
    copies, addresses = library.put(np.zeros(expected.shape, np.uint8)), set()
    library.fetch(copies)
    for index, frame in enumerate(frames(path, device="cuda", n_threads=1)):
        tensor = None if taken_on_side_stream else library.module.from_dlpack(frame)
        with library.on_side_stream():
            tensor = library.module.from_dlpack(frame) if tensor is None else tensor
            library.stall(4)
            copies[index] = tensor
        addresses.add(tensor.data_ptr() if hasattr(tensor, "data_ptr") else tensor.data.ptr)
        del tensor, frame
    assert_array_equal(library.fetch(copies), expected)
    assert len(addresses) <= 256 + 10


def test_frames_on_the_host_outlast_a_queued_upload(camera_video):
    library = PyTorch()
    copies = library.put(np.zeros((100, 120, 160), np.uint8))
    library.fetch(copies)
    with library.on_side_stream():
        for index, frame in enumerate(frames(camera_video.path, size=(160, 120), backend="cuda")):
            library.stall(15)
            copies[index].copy_(library.module.from_dlpack(frame), non_blocking=True)
    assert_array_equal(library.fetch(copies), scale(camera_video.gray, (160, 120)))


H265 = ORDINARY.replace("libx264", "libx265 -x265-params log-level=none")
VP9 = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8"
AV1 = "-c:v libaom-av1 -cpu-used 8 -usage realtime"
MOVING = "-f lavfi -i testsrc2=s=320x240:d=0.48,noise=c0s=8:c0f=t -pix_fmt yuv420p"
LEAVES_NVDEC = ["NVDEC", "the CPU"]
PROFILED = """
import sys, cudagray, numpy, torch
path, keyword, text = sys.argv[1:]
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
    source = cudagray.frames(**{keyword: text}, size=(224, 224), device="cuda")
    tensors = [torch.from_dlpack(frame) for frame in source]
print({event.name for event in profile.events()})
numpy.save(path, torch.stack(tensors).cpu().numpy())
"""


@pytest.mark.parametrize("keyword", ["source", "pipeline"])
def test_nvdec_keeps_every_pixel_on_the_device(run_python, tmp_path, keyword):
    pytest.importorskip("torch")
    gray = write_video(text := tmp_path / "clip.mp4", 20, 640, 360, ORDINARY)
    if keyword == "pipeline":
        if not has_gstreamer() or subprocess.call(["gst-inspect-1.0", "--exists", "nvh264dec"]):
            pytest.skip("this GStreamer has no nvh264dec")
        text = f"filesrc location={text} ! qtdemux ! h264parse ! nvh264dec"
    run = run_python(PROFILED, tmp_path / "gray.npy", keyword, text)
    assert "tile_kernel" in run.stdout and "DtoH" not in run.stdout
    assert_array_equal(np.load(tmp_path / "gray.npy"), scale(gray, (224, 224)))


@pytest.fixture
def decoders_of(monkeypatch, capfd):
    """Checks a video's frames on the device against the host's. Returns where they were decoded."""
    monkeypatch.setenv("CUDAGRAY_VERBOSE", "1")

    def check(path, count):
        on_host = list(frames(path, dtype=np.uint16))
        assert len(on_host) == count
        capfd.readouterr()
        for given, expected in zip(
            frames(path, device="cuda", dtype=np.uint16), on_host, strict=True
        ):
            assert_array_equal(np.from_dlpack(given, device="cpu"), expected)
            assert given.timestamp == expected.timestamp
        return re.findall(r"decoding \w+ on (.*)", capfd.readouterr().err)

    return check


@pytest.mark.parametrize(
    ("codec", "decoder"),
    [
        (PLAIN, "NVDEC"),
        (f"{PLAIN} -bsf:v h264_metadata=video_full_range_flag=1", "NVDEC"),
        (f"{PLAIN} -bsf:v h264_metadata=crop_left=6:crop_top=2", "NVDEC"),
        (f"{ORDINARY} -flags +ildct+ilme", "NVDEC"),
        (H265, "NVDEC"),
        (f"{H265} -pix_fmt yuv420p10le", "NVDEC"),
        (f"{H265} -pix_fmt yuv444p12le", "NVDEC"),
        (VP9, "NVDEC"),
        (f"{VP9} -pix_fmt yuv420p10le", "NVDEC"),
        (f"{VP9} -s 321x241", "the CPU"),
        (AV1, None),  # Not every GPU's NVDEC has it.
        (f"{AV1} -pix_fmt yuv420p10le", None),
        (f"{AV1} -pix_fmt yuv420p10le -s 321x241", "the CPU"),
        (f"{AV1} -pix_fmt yuv444p", "the CPU"),
        (f"{PLAIN} -s 32x16", "the CPU"),
        (f"{PLAIN} -pix_fmt gray", "the CPU"),
        (f"{PLAIN} -pix_fmt yuv444p", "the CPU"),
        (f"{H265} -pix_fmt gbrp", "the CPU"),
        (f"{VP9} -pix_fmt yuva420p", "the CPU"),
        ("-c:v mjpeg", "the CPU"),
    ],
)
def test_any_video_has_the_same_bytes_on_the_device(decoders_of, tmp_path, codec, decoder):
    ffmpeg(*f"{MOVING} {codec}".split(), path := tmp_path / "clip.mkv")
    assert decoders_of(path, 12) in [[decoder or "NVDEC"], [decoder or "the CPU"]]


@pytest.mark.parametrize(
    ("codec", "first", "second", "decoders"),
    [
        (f"{PLAIN} -f h264", "", "-pix_fmt gray", LEAVES_NVDEC),
        (f"{PLAIN} -f h264", "", "-pix_fmt yuv444p", LEAVES_NVDEC),
        (f"{PLAIN} -f h264", "", "-s 32x16", LEAVES_NVDEC),
        (f"{H265} -f hevc", "", "-pix_fmt gray", LEAVES_NVDEC),
        (f"{H265} -f hevc", "", "-s 96x96", LEAVES_NVDEC),
        (f"{H265} -f hevc", "-pix_fmt yuv444p10le", "", ["NVDEC"]),
        (f"{H265} -f hevc", "-pix_fmt yuv444p12le", "-pix_fmt yuv444p10le", ["NVDEC"]),
    ],
)
def test_a_change_of_format_loses_no_frame(decoders_of, tmp_path, codec, first, second, decoders):
    parts = [ffmpeg(*f"{MOVING} {codec} {how} -".split()) for how in [first, second, first]]
    (path := tmp_path / "joined").write_bytes(b"".join(parts))
    assert decoders_of(path, 36) == decoders


def test_vp9_may_change_its_size_between_keyframes(decoders_of, tmp_path):
    """As in a video call, when the bits run short."""
    if not has_gstreamer():
        pytest.skip("GStreamer makes this video")
    pipeline = (
        "videotestsrc pattern=snow num-buffers=100 ! video/x-raw,format=I420,width=640,height=480"
        " ! vp9enc resize-allowed=true end-usage=cbr target-bitrate=30000 deadline=1 cpu-used=8"
        " lag-in-frames=0 ! webmmux ! filesink location=call.webm"
    )
    subprocess.check_call(["gst-launch-1.0", "-q", *pipeline.split()], cwd=tmp_path)
    assert decoders_of(tmp_path / "call.webm", 100) == LEAVES_NVDEC


def test_vp9_leaves_nvdec_before_a_long_group_fills_the_memory(decoders_of, tmp_path):
    noisy = "color=gray:s=1920x1080:d=3,noise=alls=100:allf=t+u"  # 200 MB, with one keyframe.
    how = f"-f lavfi -i {noisy} {VP9} -lossless 1 -row-mt 1"
    ffmpeg(*how.split(), path := tmp_path / "clip.webm")
    assert decoders_of(path, 75) == LEAVES_NVDEC


def test_a_hole_is_an_error_on_nvdec_too(tmp_path):
    write_video(path := tmp_path / "clip.mp4", 20, 320, 240, ORDINARY)
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + bytes(512) + data[len(data) // 2 + 512 :])
    with pytest.raises(SourceError, match="damaged"):
        list(frames(path, device="cuda"))


@pytest.mark.parametrize(("codec", "ending"), [(ORDINARY, "h264"), (H265, "hevc")])
def test_a_stream_that_changes_its_size_keeps_the_first(library, tmp_path, codec, ending):
    grays, path, part = [], tmp_path / f"all.{ending}", tmp_path / f"part.{ending}"
    for width, height in [(320, 240), (640, 360), (320, 180)]:
        grays += list(scale(write_video(part, 5, width, height, codec), (320, 240)))
        with path.open("ab") as whole:
            whole.write(part.read_bytes())
    tensors = [library.module.from_dlpack(frame) for frame in frames(path, device="cuda")]
    assert_array_equal([library.fetch(tensor) for tensor in tensors], grays)


def test_the_interpreter_exits_with_tensors_alive_and_work_queued(run_python, camera_video):
    pytest.importorskip("torch")
    program = """
import sys, cudagray, torch
source = cudagray.frames(sys.argv[1], device=torch.device("cuda"))
tensors = [torch.from_dlpack(next(source)) for _ in range(5)]
torch.cuda._sleep(10**9)
total = tensors.pop().sum()
"""
    assert run_python(program, camera_video.path).stderr == ""


def test_pictures_of_many_sizes_and_a_batch(library, photos):
    for frame, gray in zip(frames(photos.folder, device="cuda"), photos.gray, strict=True):
        assert_array_equal(library.fetch(library.module.from_dlpack(frame)), gray)
    expected = [scale(gray, (7, 5)) for gray in photos.gray]
    for source, gray in [(photos.paths, expected), (photos.paths[0], expected[0])]:
        array = library.module.from_dlpack(read(source, size=(7, 5), device="cuda"))
        assert_array_equal(library.fetch(array), gray)


@pytest.mark.parametrize("degrees", [0, 90])
def test_a_videos_frames_and_batches_are_contiguous(library, camera_video, degrees):
    path, size = rotated(camera_video.path, degrees), (33, 21)
    gray = np.stack(list(frames(path, size=size, dtype="uint16")))
    video = Video(path, size=size, dtype="uint16", device="cuda")
    for key in [7, np.array([[90], [3], [90]]) + np.arange(4), slice(5, 5)]:
        array = library.module.from_dlpack(video[key])
        assert (
            array.is_contiguous() if hasattr(array, "is_contiguous") else array.flags.c_contiguous
        )
        assert_array_equal(library.fetch(array), gray[key], strict=True)
    batches = frames(path, size=size, dtype="uint16", device="cuda", step=3, batch=8)
    fetched = [library.fetch(library.module.from_dlpack(batch)) for batch in batches]
    assert_array_equal(np.vstack(fetched), gray[::3])


def test_dropped_results_of_a_video_outlast_queued_work(camera_video):
    torch = pytest.importorskip("torch")
    video, copies = Video(camera_video.path, device="cuda"), []
    with torch.cuda.stream(torch.cuda.Stream()):
        for start in range(0, 100, 10):
            torch.cuda._sleep(10**8)
            copies.append(torch.from_dlpack(video[start : start + 10]).clone())
        assert_array_equal(torch.cat(copies).cpu(), camera_video.gray)
