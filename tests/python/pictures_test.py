"""read(), and frames() of folders and lists. tests/command has the cases for each kind of file."""

import io
import os
import threading

import numpy as np
import pytest
from cudagray import Frame, SourceError, frames, read
from numpy.testing import assert_array_equal
from PIL import Image
from reference import level, noise, scale, weigh


def png_of(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "png")
    return file.getvalue()


def test_a_missing_gpu_is_named(photos):
    with pytest.raises(SourceError, match="no NVIDIA driver|without CUDA|NoDevice|device 99"):
        read(photos.paths[0], device="cuda:99")


def test_read_takes_a_path_a_uri_or_the_bytes(photos):
    path = photos.paths[0]
    data = path.read_bytes()
    buffers = [
        data,
        bytearray(data),
        memoryview(data),
        io.BytesIO(data),
        np.frombuffer(data, np.uint8),
    ]
    for source in [path, str(path), path.as_uri(), *buffers]:
        gray = read(source)
        assert type(gray) is Frame
        assert gray.flags.writeable and gray.flags.c_contiguous
        assert_array_equal(gray, photos.gray[0].astype(np.uint8), strict=True)


def test_read_takes_a_pipe_and_a_videos_first_frame(tmp_path, video):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[png_of(noise(9, 13))], daemon=True).start()
    assert_array_equal(read(pipe), noise(9, 13))
    assert_array_equal(read([video.path, video.path.read_bytes()]), video.gray[[0, 0]])


def test_the_keywords_apply_once():
    rgb, mono = noise(20, 30, 3), noise(20, 30, bits=12)
    for pixels, keywords, expected in [
        (rgb, {"method": "bt709", "dtype": "uint16"}, level(weigh(rgb, "bt709"), top=65535)),
        (rgb, {"input_range": "limited"}, level(weigh(rgb), limited=True)),
        (rgb, {"size": (9, None), "scale_method": "nearest"}, scale(weigh(rgb), (9, 6), "nearest")),
        (mono, {"significant_bits": 12, "dtype": "uint16"}, level(mono, 12, top=65535)),
    ]:
        assert_array_equal(read(png_of(pixels), **keywords), expected)
        assert_array_equal(read([png_of(pixels)], **keywords), [expected])


@pytest.mark.parametrize("n_threads", [0, 1, 7, 99])
def test_read_gives_a_list_as_one_array(photos, n_threads):
    expected = np.array([scale(gray, (8, 5)) for gray in photos.gray], np.uint8)
    mixed = [path.read_bytes() if index % 2 else path for index, path in enumerate(photos.paths)]
    for source in [mixed, iter(photos.paths), photos.folder]:
        assert_array_equal(read(source, size=(8, 5), n_threads=n_threads), expected, strict=True)


def test_reads_errors_name_the_file(photos, tmp_path):
    good, data = photos.paths[0], photos.paths[0].read_bytes()
    (cut := tmp_path / "cut.png").write_bytes(data[:100])
    for source, error, text in [
        (cut, SourceError, "cut.png': it is truncated"),
        (data[:100], SourceError, "the bytes: it is truncated"),
        (b"", SourceError, "it is empty"),
        ("missing.png", FileNotFoundError, "missing.png"),
        ([good, cut], SourceError, "cut.png: it is truncated"),
        ([good, data[:100]], SourceError, "item 1: it is truncated"),
        ([good, "missing.png"], FileNotFoundError, "missing.png"),
        (photos.paths, ValueError, "1.png has the shape .*give size="),
        ([], ValueError, "at least one"),
        ("", FileNotFoundError, "No such file"),
        (io.StringIO("text"), TypeError, "bytes-like"),
        ([good, 5], TypeError, "int"),
        (5, TypeError, "int"),
    ]:
        for errors in ["raise", "warn"]:
            with pytest.raises(error, match=text):
                read(source, errors=errors)


def test_read_gives_a_damaged_picture_only_with_a_warning():
    cv2 = pytest.importorskip("cv2")
    data = cv2.imencode(".jpg", noise(200, 300))[1]
    for source in [data[:30000], [data[:30000]]]:
        with pytest.raises(SourceError, match="the file ends early"):
            read(source)
        with pytest.warns(RuntimeWarning, match="the file ends early"):
            gray = read(source, errors="warn")
        assert_array_equal(gray.squeeze()[:64], cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)[:64])


def test_a_folder_is_in_natural_order_and_a_list_in_its_own(photos):
    for source, step in [
        (photos.folder, 1),
        (os.fsencode(photos.folder), 1),
        (photos.paths[::-1], -1),
    ]:
        kept = list(frames(source))
        assert [frame.path for frame in kept] == list(map(str, photos.paths[::step]))
        assert [frame.timestamp for frame in kept] == pytest.approx(np.arange(len(kept)) / 25)
        for frame, gray in zip(kept, photos.gray[::step]):
            assert_array_equal(frame, gray)
    shapes = [frame.shape for frame in frames(photos.folder, size=(None, 40))]
    assert shapes == [(40, 2 * gray.shape[1]) for gray in photos.gray]


def test_a_file_of_a_list_gives_every_frame(photos, video, monkeypatch):
    monkeypatch.chdir(video.path.parent)
    source = frames([video.path.name, photos.paths[0], video.path.name], n_threads=1)
    monkeypatch.chdir("/")
    kept = list(source)
    assert [frame.path for frame in kept[39:42]] == ["clip.mp4", str(photos.paths[0]), "clip.mp4"]
    assert_array_equal(kept[41:], video.gray)
    assert next(frames(video.path)).path == str(video.path)


@pytest.mark.parametrize(("content", "error"), [(b"no picture", SourceError), (None, OSError)])
def test_a_bad_file_fails_in_its_turn_or_is_a_warning(photos, tmp_path, content, error):
    bad = tmp_path / "bad.png"
    if content:
        bad.write_bytes(content)
    files = [*photos.paths[:5], bad, *photos.paths[5:]]
    source, seen = frames(files), []
    with pytest.raises(error, match="bad.png"):
        seen.extend(frame.path for frame in source)
    assert (seen, list(source)) == (list(map(str, files[:5])), [])
    with pytest.warns(RuntimeWarning, match="bad.png"):
        assert len(list(frames(files, errors="warn"))) == len(photos.paths)


def test_memory_stays_bounded_behind_a_slow_consumer(run_python, tmp_path):
    page = Image.fromarray(noise(1000, 1000))
    page.save(tmp_path / "one.pgm")
    page.save(tmp_path / "stack.tif", save_all=True, append_images=[page] * 59)
    program = """
import resource, sys, time, cudagray
megabytes = lambda: int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() / 1e6
cudagray.read(sys.argv[1])
before = megabytes()
with cudagray.frames(sys.argv[1:] * 500, n_threads=4) as source:
    next(source)
    time.sleep(1)
    print(megabytes() - before)
"""
    assert float(run_python(program, tmp_path / "one.pgm", tmp_path / "stack.tif").stdout) < 50


def test_forked_workers_read_pictures_whatever_the_parent_did(run_python, photos, tmp_path):
    for ending in ["jpg", "tif", "webp", "avif"]:
        Image.new("RGB", (64, 64), "white").save(tmp_path / f"a.{ending}")
    program = """
import multiprocessing, sys, cudagray
def work(_):
    return int(cudagray.read(sys.argv[1]).min()), len(list(cudagray.frames(sys.argv[2])))
work(0)
busy = cudagray.frames(sys.argv[2])
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(set(pool.map(work, range(4))))
"""
    assert run_python(program, tmp_path, photos.folder).stdout == "{(255, 24)}\n"


def test_other_libraries_read_av1_afterwards(run_python, tmp_path):
    Image.new("RGB", (64, 48), "white").save(tmp_path / "a.avif")
    program = """
import sys, cudagray
print(cudagray.read(sys.argv[1]).shape)
import av, cv2
print(next(av.open(sys.argv[1]).decode(video=0)).height, cv2.imread(sys.argv[1]).shape)
"""
    assert run_python(program, tmp_path / "a.avif").stdout == "(48, 64)\n48 (48, 64, 3)\n"


def test_memory_that_cannot_be_had_is_an_error(run_python):
    program = r"""
import resource, cudagray
gif = b"GIF89a\x80\x3e\x80\x3e\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
resource.setrlimit(resource.RLIMIT_AS, (1_500_000_000,) * 2)
for source in [gif, [gif] * 3]:
    try:
        cudagray.read(source, n_threads=2)
    except cudagray.SourceError as error:
        print("not enough memory" in str(error))
"""
    few_threads = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    assert run_python(program, env=few_threads).stdout == "True\nTrue\n"
