"""Crops, turns, borders, bilinear, floats and boxes, against the formulas, on either processor."""

import pickle

import cudagray
import numpy as np
import pytest
from cudagray import SourceError, Video, frames, read, to_gray
from media import TURNS, rotated
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from reference import demosaic, finish, level, noise, weigh

DTYPES = ["uint8", "uint16", "float16", "float32"]
METHODS = ["area", "nearest", "bilinear"]
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]


@pytest.fixture(params=DEVICES)
def put(request):
    return np.asarray if request.param == "cpu" else pytest.importorskip("cupy").asarray


def fetch(array):
    if isinstance(array, cudagray.GpuFrame):
        return np.from_dlpack(array, device="cpu")
    return array if isinstance(array, np.ndarray) else array.get()


def assert_same_bits(actual, expected, context=""):
    actual = fetch(actual)
    assert actual.dtype == expected.dtype
    bits = f"u{actual.itemsize}"
    assert_array_equal(np.asarray(actual).view(bits), expected.view(bits), str(context))


def random_image(random, *leading):
    """Its array, its format, its depth, and a function that gives its grey up to a white."""
    width = int(random.choice([random.integers(5, 330), 16 * random.integers(1, 20)]))
    height = int(random.integers(4, 150))
    name = random.choice(["RGB", "RGBA", "RGBP", "GRAY8", "GRAY16_LE", "grbg", "NV12"])
    bits = (
        16
        if name == "GRAY16_LE" or (name in ("RGBA", "RGBP", "grbg") and random.random() < 0.3)
        else 8
    )
    seed = random.integers(2**32)
    if name.startswith("RGB"):
        array = noise(*leading, height, width, 4 if name == "RGBA" else 3, bits=bits, seed=seed)
        values = weigh(array[..., :3])
        array = np.moveaxis(array, -1, -3).copy() if name == "RGBP" else array
    elif name == "NV12":
        array = noise(*leading, height // 2 * 3, width + width % 2, seed=seed)
        values = array[..., : height // 2 * 2, :]
    else:
        values = array = noise(*leading, height, width, bits=bits, seed=seed)
        if name == "grbg":
            values = np.reshape(
                [demosaic(raw, name) for raw in array.reshape(-1, height, width)], array.shape
            )
    return array, str(name), bits, lambda top: level(values, bits, name == "NV12", top)


def random_keywords(random, width, height):
    def between(least, most):
        return int(random.integers(least, most + 1))

    keywords = {
        "dtype": str(random.choice(DTYPES)),
        "scale_method": str(random.choice(METHODS)),
        "rotate": int(random.choice([0, 0, 90, 180, 270, -90])),
        "mirror": random.random() < 0.3,
        "add_borders": random.random() < 0.4,
        "border_value": between(0, 255),
    }
    if random.random() < 0.6:
        x, y = between(0, width - 1), between(0, height - 1)
        keywords["crop"] = x, y, between(1, width - x), between(1, height - y)
    if random.random() < 0.7:
        longest = random.choice([9, 100, 300])
        keywords["size"] = between(1, longest), between(1, longest)
    if keywords["dtype"].startswith("float"):
        keywords |= {"mean": random.random(), "std": random.choice([1, -0.5, random.random()])}
    return keywords


def white_of(bits, dtype):
    return 65535 if dtype == "uint16" or (dtype != "uint8" and bits > 8) else 255


@pytest.mark.parametrize("seed", range(8))
def test_random_combinations_follow_the_formulas(put, seed):
    random = np.random.default_rng(seed)
    for _ in range(60):
        array, name, bits, gray = random_image(random, *[[], [], [2]][random.integers(3)])
        keywords = random_keywords(random, *gray(255).shape[:-3:-1])
        top = white_of(bits, keywords["dtype"])
        expected = finish(gray(top), top, **keywords)
        assert_same_bits(
            to_gray(put(array), name, **keywords), expected, (name, array.shape, keywords)
        )


@pytest.mark.parametrize("seed", range(4))
def test_random_boxes_follow_the_formulas(put, seed):
    random = np.random.default_rng(seed)
    for turn in range(30):
        array, name, bits, gray = random_image(random, 3)
        height, width = gray(255).shape[-2:]
        keywords = {"size": (33, 17)} | random_keywords(random, width, height)
        keywords.pop("crop", None)
        least, most = [0, -40, -40, 0, 0], [3, width + 5, height + 5, 2 * width, 2 * height]
        boxes = random.integers(least, most, (5, 5)).astype(
            [np.int32, np.int64, np.int16][turn % 3]
        )
        top = white_of(bits, keywords["dtype"])
        expected = np.stack(
            [finish(gray(top)[image], top, crop=box, **keywords) for image, *box in boxes.tolist()]
        )
        given = put(boxes) if turn % 2 else boxes.tolist()
        assert_same_bits(
            to_gray(put(array), name, boxes=given, **keywords),
            expected,
            (name, array.shape, boxes, keywords),
        )


@pytest.mark.parametrize("method", METHODS)
def test_large_frames_follow_the_formulas(put, method):
    """Only these have blocks of many rows on a GPU, and several threads on the CPU."""
    rgb = noise(1400, 2512, 3)
    for image, name, gray in (rgb, "RGB", weigh(rgb)), (rgb[..., 0].copy(), "GRAY8", rgb[..., 0]):
        for keywords in (
            {"size": (1700, 1301)},
            {"size": (640, 640), "crop": (101, 57, 2400, 1339), "dtype": "float16", "mirror": True},
            {"size": (1000, 1800), "rotate": 270, "add_borders": True},
            {"size": (3, 2)},
            {"rotate": 90},
        ):
            actual = to_gray(put(image), name, scale_method=method, **keywords)
            assert_same_bits(actual, finish(gray, 255, scale_method=method, **keywords), keywords)


def test_bilinear_equals_opencv(put):
    cv2 = pytest.importorskip("cv2", minversion="4.11")
    random = np.random.default_rng(0)
    for turn in range(150):
        width, height, *size = random.integers(1, [700, 90, 700, 90]).tolist()
        size[0] = size[0] if turn % 3 else 128 * int(random.integers(1, 6))  # These have ties.
        image = noise(height, width, bits=[8, 16][turn % 2], seed=turn)
        actual = to_gray(
            put(image),
            ["GRAY8", "GRAY16_LE"][turn % 2],
            size=size,
            dtype=image.dtype,
            scale_method="bilinear",
        )
        assert_same_bits(actual, cv2.resize(image, size, interpolation=cv2.INTER_LINEAR_EXACT))


def test_every_grey_gives_numpys_float(put):
    random = np.random.default_rng(0)
    edges = [
        (0, 1),
        (0.5, -0.5),
        (1e-15, 1e15),
        (-1e15, 1e-15),
        (0, 1e-5),
        (0, 3e4),
        (1, 1 - 2**-24),
    ]
    for name, top in ("GRAY8", 255), ("GRAY16_LE", 65535):
        ramp = np.arange(top + 1).astype(np.min_scalar_type(top)).reshape(-1, 128)
        for mean, std in edges + random.random((100, 2)).tolist():
            for dtype in "float16", "float32":
                keywords = {"dtype": dtype, "mean": mean, "std": std}
                assert_same_bits(
                    to_gray(put(ramp), name, **keywords), finish(ramp, top, **keywords), keywords
                )


def test_many_boxes_and_none(put):
    rgb = noise(50, 64, 3)
    boxes = np.array([(index % 40, index // 20, 8, 6) for index in range(400)])
    expected = np.stack([weigh(rgb)[y : y + 6, x : x + 8] for x, y, _, _ in boxes])
    for given in boxes, put(boxes), put(np.repeat(boxes, 2, 1))[:, ::2]:
        assert_array_equal(fetch(to_gray(put(rgb), "RGB", boxes=given, size=(8, 6))), expected)
    for none in [], np.empty((0, 4)), put(np.empty((0, 5), np.int32)):
        assert to_gray(put(rgb), "RGB", boxes=none, size=(8, 6)).shape == (0, 6, 8)


@pytest.mark.gpu
def test_any_numbers_are_safe_in_a_box_on_the_device():
    cupy = pytest.importorskip("cupy")
    random = np.random.default_rng(0)
    images = noise(2, 40, 64)
    for kind in np.int32, np.int64:
        limits = np.iinfo(kind)
        values = [
            limits.min,
            limits.max,
            -(2**30),
            2**30,
            262144,
            262145,
            -262143,
            -1,
            0,
            1,
            1,
            1,
            9,
            64,
        ]
        boxes = random.choice(np.array(values, kind), (4000, 5))
        for name, method in ("GRAY8", "area"), ("rggb", "bilinear"):
            keywords = {
                "size": (5, 3),
                "border_value": 7,
                "scale_method": method,
                "add_borders": kind is np.int32,
            }
            gray = to_gray(cupy.asarray(images), name, boxes=cupy.asarray(boxes), **keywords).get()
            for box, result in zip(boxes.tolist(), gray):
                image, x, y, width, height = box
                if not (
                    image in (0, 1)
                    and 0 < min(width, height)
                    and max(width, height) <= 262144
                    and x < 64
                    and y < 40
                ):
                    assert (result == 7).all(), box
                elif width * height < 10000 and min(x, y) > -1000:
                    assert_array_equal(result, to_gray(images, name, boxes=[box], **keywords)[0])


@pytest.mark.gpu
def test_boxes_are_queued_and_captured_without_a_wait():
    torch = pytest.importorskip("torch")
    rgb = noise(50, 64, 3)
    image, boxes = torch.tensor(rgb).cuda(), torch.zeros((1, 4), dtype=torch.int64).cuda()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        moving = to_gray(image, "RGB", boxes=boxes, size=(8, 6), dtype=torch.float16)
        fixed = to_gray(image, "RGB", boxes=[(1, 2, 6, 8)], size=(8, 6), rotate=90)
    boxes[0] = torch.tensor([9, 5, 16, 12])
    graph.replay()
    assert_same_bits(
        moving[0].cpu().numpy(),
        finish(weigh(rgb), 255, crop=(9, 5, 16, 12), size=(8, 6), dtype="float16"),
    )
    assert_array_equal(fixed[0].cpu(), np.rot90(weigh(rgb)[2:10, 1:7], -1))


def source_points(matrix, shape):
    y, x = np.indices(shape)
    return np.einsum("ij,jyx->iyx", matrix, [x, y, np.ones(shape)])


@pytest.mark.parametrize("method", METHODS)
def test_the_transform_leads_to_where_each_pixel_came_from(method):
    """Each pixel of these two pictures holds 100 times its own x, or its y."""
    random = np.random.default_rng(1)
    ramps = (100 * np.indices((90, 120))[::-1] + 300).astype(np.uint16)
    for _ in range(60):
        keywords = random_keywords(random, 120, 90)
        keywords |= {
            "dtype": "uint16",
            "scale_method": method,
            "border_value": 0,
            "mean": 0,
            "std": 1,
        }
        gray = to_gray(ramps[..., None], "GRAY16_LE", **keywords)
        points = source_points(cudagray.transform((120, 90), **keywords), gray.shape[1:])
        error = (gray / 100 - 3 - points)[:, gray[0] > 0]
        assert np.abs(error).max() < 0.51, keywords
        assert np.abs(error.mean(1)).max() < 0.02, keywords


def test_transforms_of_known_cases():
    assert_array_equal(cudagray.transform((64, 48)), [[1, 0, 0], [0, 1, 0]])
    letterbox = cudagray.transform((1920, 1080), size=(640, 640), add_borders=True)
    assert_array_equal(letterbox, [[3, 0, 1], [0, 3, -419]])
    of_boxes = cudagray.transform((64, 48), boxes=[(0, -4, 2, 8, 8), (1, 3, 3, 4, 4)], size=(4, 4))
    assert_array_equal(of_boxes, [[[2, 0, -3.5], [0, 2, 2.5]], [[1, 0, 3], [0, 1, 3]]])


def test_sizes_and_shapes_as_users_have_them():
    rgb = noise(2, 3, 30, 40, 3)
    gray = weigh(rgb)
    assert to_gray(rgb, "RGB", size=(20, None)).shape == (2, 3, 15, 20)
    assert to_gray(rgb, "RGB", size=(None, 20), rotate=90, crop=(0, 0, 10, 30)).shape[2:] == (
        20,
        60,
    )
    for view, expected in (
        (rgb, gray),
        (rgb[:, ::2], gray[:, ::2]),
        (rgb.swapaxes(0, 1), gray.swapaxes(0, 1)),
    ):
        assert_array_equal(to_gray(view, "RGB"), expected)
    assert_array_equal(to_gray(rgb[..., :1], "GRAY8"), rgb[..., 0])
    small = finish(gray, 255, size=(8, 6), dtype="float32")
    for shape in (2, 3, 6, 8), (2, 3, 1, 6, 8), (2, 3, 6, 8, 1):
        out = np.empty(shape, np.float32)
        assert to_gray(rgb, "RGB", out=out) is out
        assert_array_equal(out.reshape(small.shape), small)
    out = np.empty((3, 2, 6, 8), np.float32).swapaxes(0, 1)
    assert_array_equal(to_gray(rgb, "RGB", out=out), small)
    out = np.empty((1, 1, 6, 8), np.float32)
    assert_array_equal(to_gray(rgb[0, 0], "RGB", out=out, mean=[0], std=np.ones(1)), small[:1, :1])
    words = noise(5, 7, bits=16)
    assert_array_equal(to_gray(words.astype(">u2"), "GRAY16_BE", dtype="uint16"), words)


@pytest.mark.parametrize(
    ("keywords", "error", "complaint"),
    [
        ({"crop": (35, 0, 6, 4)}, ValueError, "within the picture of 40x30, but is 6x4 at x=35"),
        ({"crop": (0, 0, 0, 4)}, ValueError, "crop's width must be from 1"),
        ({"crop": (0, 0, 4)}, TypeError, r"\(x, y, width, height\)"),
        ({"crop": (0.5, 0, 4, 4)}, TypeError, "crop's x must be a whole number"),
        ({"rotate": 45}, ValueError, "multiple of 90"),
        ({"mirror": "no"}, TypeError, "True or False"),
        ({"border_value": 256}, ValueError, "from 0 to 255"),
        ({"dtype": "float32", "std": 0}, ValueError, "std must not be 0"),
        ({"dtype": "float32", "mean": np.nan}, ValueError, "mean must be 0, or"),
        ({"dtype": "float32", "mean": [0.5] * 3}, TypeError, "mean must be a number"),
        ({"mean": 0.5}, ValueError, "float32 or float16"),
        ({"out": np.empty((8, 8, 3), np.uint8)}, ValueError, r"shape \(H, W\), not"),
        ({"dtype": "float64"}, TypeError, "float16 or float32"),
        ({"boxes": [(0, 0, 4, 4)]}, ValueError, "both sides of size"),
        (
            {"boxes": [(0, 0, 4, 4)], "size": (4, 4), "crop": (0, 0, 4, 4)},
            ValueError,
            "crop must be None",
        ),
        ({"boxes": [(0.5, 0, 4, 4)], "size": (4, 4)}, TypeError, "whole numbers"),
        ({"boxes": (0, 0, 4, 4), "size": (4, 4)}, ValueError, r"shape \(N, 4\)"),
        ({"boxes": [(0, 0, 4, 4), (0, 0, -4, 4)], "size": (4, 4)}, ValueError, "box 1 needs"),
        ({"boxes": [(1, 0, 0, 4, 4)], "size": (4, 4)}, ValueError, "image from 0 to 0, not 1"),
    ],
)
def test_bad_keywords_say_what_was_expected(keywords, error, complaint):
    with pytest.raises(error, match=complaint):
        to_gray(noise(30, 40, 3), "RGB", **keywords)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("degrees", TURNS)
def test_a_files_turn_and_the_users_join(camera_video, degrees, device, monkeypatch):
    monkeypatch.setenv("CUDAGRAY_SPLIT_ALWAYS", "1")
    path = rotated(camera_video.path, degrees)
    upright = np.rot90(camera_video.gray, TURNS[degrees], (1, 2))
    random = np.random.default_rng(degrees)
    for _ in range(4):
        # `area` alone gives the same before a turn and after it.
        keywords = random_keywords(random, *upright.shape[:0:-1]) | {"scale_method": "area"}
        keywords["dtype"] = keywords["dtype"].replace("uint16", "uint8")
        expected = finish(upright, 255, **keywords)
        matrix = cudagray.transform(upright.shape[:0:-1], **keywords)
        for batch in (
            Video(path, device=device, **keywords)[:],
            next(frames(path, batch=100, device=device, **keywords)),
        ):
            assert_same_bits(batch, expected, keywords)
            assert_allclose(batch.transform, matrix, atol=1e-9)
        for index, frame in enumerate(frames(path, step=33, device=device, **keywords)):
            assert_same_bits(frame, expected[33 * index], keywords)
            assert_allclose(frame.transform, matrix, atol=1e-9)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
def test_each_picture_of_a_folder_has_its_own_borders_and_transform(photos, dtype, device):
    keywords = {
        "size": (15, 16),
        "add_borders": True,
        "border_value": 99,
        "rotate": 90,
        "dtype": dtype,
    }
    keywords |= {"mean": 0.4, "std": 0.2} if dtype != "uint8" else {}
    expected = np.stack([finish(gray, 255, **keywords) for gray in photos.gray])
    matrices = [cudagray.transform(gray.shape[::-1], **keywords) for gray in photos.gray]
    keywords["device"] = device
    video = pickle.loads(pickle.dumps(Video(photos.folder, **keywords)))
    for batch in (
        read(photos.paths, **keywords),
        video[:],
        next(frames(photos.folder, batch=24, **keywords)),
    ):
        assert_same_bits(batch, expected)
        assert_allclose(batch.transforms, matrices, atol=1e-9)
        assert batch.transform is None
    for frame in (
        read(photos.paths[5], **keywords),
        video[5],
        list(frames(photos.folder, **keywords))[5],
    ):
        assert_same_bits(frame, expected[5])
        assert_allclose(frame.transform, matrices[5], atol=1e-9)


def test_only_whole_frames_keep_their_transform(photos):
    batch = Video(photos.folder, size=(8, 8))[:3]
    frame = batch[1]
    assert frame.transform.flags.writeable
    for whole in frame, frame.copy(), frame[None], frame[:], frame.astype(float), batch[1:][0]:
        assert_array_equal(whole.transform, batch.transforms[1])
    for part in frame[1:], frame[:, ::-1], frame.T, batch[1, 2:], batch[:, :4]:
        assert part.transform is None and part.transforms is None


def test_floats_of_a_deep_picture_keep_its_depth(tmp_path):
    words = noise(9, 11, bits=16)
    Image.fromarray(words).save(path := tmp_path / "deep.png")
    assert_same_bits(read(path, dtype="float32"), finish(words, 65535, dtype="float32"))


@pytest.mark.parametrize("name", ["GRAY8", "GRAY16_LE"])
@pytest.mark.parametrize("device", DEVICES)
def test_a_pipeline_has_the_same_keywords(name, device):
    pipeline = f"videotestsrc num-buffers=1 ! video/x-raw,format={name},width=64,height=48"
    top = 255 if name == "GRAY8" else 65535
    (whole,) = frames(pipeline=pipeline, dtype=np.min_scalar_type(top))
    random = np.random.default_rng(0)
    for _ in range(8):
        keywords = random_keywords(random, 64, 48) | {"dtype": "float32"}
        (frame,) = frames(pipeline=pipeline, device=device, **keywords)
        assert_same_bits(frame, finish(np.asarray(whole), top, **keywords), keywords)
        assert_allclose(frame.transform, cudagray.transform((64, 48), **keywords), atol=1e-9)


def test_a_crop_outside_a_source_names_both(video):
    with pytest.raises(SourceError, match=r"clip\.mp4.*within the picture of 202x96"):
        next(frames(video.path, crop=(0, 0, 96, 202)))
    with pytest.raises(ValueError, match="float32 or float16"):
        frames(video.path, mean=0.5)
