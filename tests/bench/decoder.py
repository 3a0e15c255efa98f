"""nvh264dec's frame rate, alone and in front of cudatogray. Prints a Markdown table."""

import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CUDA = "video/x-raw(memory:CUDAMemory)"
CLIP_FRAMES = 60
# Width, height, kbit/s, and the repeats of the clip that take about a second to decode.
STREAMS = [(1920, 1080, 8_000, 16), (3840, 2160, 25_000, 5)]
ALONE = "decoder alone, to the device"
TAILS = {
    ALONE: CUDA,
    "with the element, to the device": f"cudatogray backend=cuda ! {CUDA}",
    "with the element, to the host": "cudatogray backend=cuda",
    "with the element, to the host at 960x540": (
        "cudatogray backend=cuda ! video/x-raw,width=960,height=540"
    ),
    "decoder alone, to the host": "video/x-raw",
}
ROUNDS = 3
TARGET = 0.95


def launch(pipeline: str, folder: str) -> str:
    command = ["gst-launch-1.0", "--no-position", *pipeline.split()]
    return subprocess.check_output(command, cwd=folder, text=True)


def frame_rates(width: int, height: int, bitrate: int, repeats: int) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in TAILS}
    with tempfile.TemporaryDirectory() as folder:
        launch(
            f"videotestsrc num-buffers={CLIP_FRAMES} horizontal-speed=8"
            f" ! video/x-raw,format=I420,width={width},height={height}"
            f" ! x264enc speed-preset=veryfast bitrate={bitrate}"
            " ! video/x-h264,stream-format=byte-stream,profile=high ! filesink location=clip",
            folder,
        )
        Path(folder, "video").write_bytes(Path(folder, "clip").read_bytes() * repeats)
        for _ in range(ROUNDS):
            for name, tail in TAILS.items():
                source = "filesrc location=video ! h264parse ! nvh264dec"
                log = launch(f"{source} ! {tail} ! fakesink", folder)
                # gst-launch counts from the first frame, which leaves CUDA's start out.
                seconds[name].append(float(re.findall(r"after 0:00:([\d.]+)", log)[0]))
    return {name: CLIP_FRAMES * repeats / statistics.median(seconds[name]) for name in TAILS}


def cell(name: str, rates: dict[str, float]) -> str:
    share = rates[name] / rates[ALONE]
    missed = name.startswith("with") and share < TARGET
    return f"{rates[name]:.0f} ({share:.1%})" + (" MISSED" if missed else "")


def main() -> None:
    for element in ["nvh264dec", "x264enc"]:
        if subprocess.run(["gst-inspect-1.0", "--exists", element], check=False).returncode != 0:
            print("SKIP: no", element)
            sys.exit(77)
    columns = [frame_rates(*stream) for stream in STREAMS]
    print("| frames a second |", *(f"{width}x{height} |" for width, height, _, _ in STREAMS))
    print("|---|" + "---:|" * len(STREAMS))
    for name in TAILS:
        print(f"| {name} |", *(f"{cell(name, rates)} |" for rates in columns))


if __name__ == "__main__":
    main()
