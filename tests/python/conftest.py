import ctypes
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from media import ORDINARY, has_gstreamer, write_video
from PIL import Image
from reference import noise, weigh

SKIPPED = 77  # To meson.


def has_gpu():
    count = ctypes.c_int()
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return driver.cuInit(0) == 0 and driver.cuDeviceGetCount(ctypes.byref(count)) == 0


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        required = os.environ.get("CUDAGRAY_REQUIRE_GPU") == "1"
        (pytest.fail if required else pytest.skip)("no GPU")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """On a machine without GStreamer, a case goes as far as its first pipeline."""
    try:
        return (yield)
    except (Exception, pytest.fail.Exception) as error:
        if "it needs GStreamer" in f"{error} {error.__context__}" and not has_gstreamer():
            pytest.skip("no GStreamer")
        raise


def pytest_sessionfinish(session):
    passed = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("passed")
    if session.exitstatus == 0 and not passed:
        session.exitstatus = SKIPPED


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    return SimpleNamespace(path=path, gray=write_video(path))


@pytest.fixture(scope="session")
def camera_video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "camera.mp4"
    return SimpleNamespace(path=path, gray=write_video(path, 100, 322, 240, ORDINARY))


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """A folder in which each has its own width."""
    folder = tmp_path_factory.mktemp("photos")
    colors = [noise(20, 30 + index, 3, seed=index) for index in range(24)]
    paths = [folder / f"{index}.png" for index in range(24)]
    for path, rgb in zip(paths, colors):
        Image.fromarray(rgb).save(path)
    return SimpleNamespace(folder=folder, paths=paths, gray=list(map(weigh, colors)))


@pytest.fixture
def run_python():
    """Runs a program in a new interpreter, which must end well. Returns the run."""

    def run(program, *arguments, **options):
        command = [sys.executable, "-c", program, *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=120, check=False, **options
        )
        assert done.returncode == 0, done.stderr
        return done

    return run
