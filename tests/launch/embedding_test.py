"""Runs one of the example applications, and checks what it prints.

Usage: embedding_test.py strided-frames|device-pointer|library [--needs-gpu] PROGRAM [GST_OPTION...]
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from support import bt601, require_gpu


def run(command, **options):
    return subprocess.run(command, check=False, capture_output=True, timeout=120, **options)


def check_strided_frames(command):
    expected = b""
    for number in range(3):
        rgb = bytes(c for y in range(200) for x in range(1003) for c in (number * 100, y, x % 256))
        expected += b"P5 1003 200 255\n" + bt601(rgb)
    result = run(command)
    assert result.returncode == 0, result.stderr
    assert result.stdout == expected


def check_device_pointer(command):
    # A width that leaves padding in the device's rows.
    frames = [random.Random(seed).randbytes(300 * 41 * 3) for seed in range(4)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "rgb").write_bytes(b"".join(frames))
        source = "filesrc location=rgb ! rawvideoparse format=rgb width=300 height=41"
        result = run([*command, source], cwd=folder, text=True)
        assert result.returncode == 0, result.stderr
        expected = [f"mean level {sum(bt601(frame)) / 300 / 41:.6f}" for frame in frames]
        assert result.stdout.splitlines() == expected, result.stdout

        result = run([*command, source.replace("=rgb !", "=missing !")], cwd=folder, text=True)
        assert result.returncode == 1 and result.stderr and not result.stdout, result


def check_library(command):
    red, blue = bt601(bytes([255, 0, 0, 0, 0, 255]))
    result = run(command, text=True)
    assert result.stdout == f"device: {red} {blue}\n", result


def main(example, *command):
    if command[0] == "--needs-gpu":
        require_gpu()
        command = command[1:]
    checks = {
        "strided-frames": check_strided_frames,
        "device-pointer": check_device_pointer,
        "library": check_library,
    }
    checks[example]([Path(command[0]).resolve(), *command[1:]])
    print(example, "printed the right values")


if __name__ == "__main__":
    main(*sys.argv[1:])
