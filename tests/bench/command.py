"""The command's frame rate, beside decoding and encoding alone and FFmpeg. Prints a Markdown table.

Usage: command.py CUDAGRAY
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

# Grey already, so that an encoder gets the same frames with and without the command.
CLIP = "testsrc2=s=1920x1080:r=30:d=2,hue=s=0,noise=c0s=6:c0f=t"
CLIP_FRAMES = 60
# The command gives a hardware decoder only streams that describe their colour.
H264 = "-preset veryfast -b:v 8M -pix_fmt yuv420p -colorspace 1 -color_primaries 1 -color_trc 1"
# The command's own settings.
X264 = "x264enc speed-preset=veryfast pass=quant quantizer=16 bframes=0 ! mp4mux"
VP9 = (
    "videoconvert ! vp9enc deadline=1 cpu-used=4 threads=8 row-mt=true min-quantizer=16"
    " max-quantizer=16 lag-in-frames=0 ! webmmux"
)
# The command's arguments, the encoder alone, FFmpeg's filters, and the clip's repeats for each core.
JOBS = {
    "raw": ("in.mp4 -", "identity", "scale=flags=area,format=gray", 6),
    "raw, 640x360": ("-s 640x360 in.mp4 -", "identity", "scale=640:360:flags=area,format=gray", 6),
    "MP4": ("-t mp4 in.mp4 out", X264, "", 1),
    "WebM": ("-t webm in.mp4 out", VP9, "", 1),
}
DECODERS = {"avdec_h264": "cpu", "nvh264dec": "fastest"}
ROUNDS = 3
TARGET = 0.9


def seconds_of(command: list[str], decoder: str = "avdec_h264") -> float:
    env = os.environ | {"GST_PLUGIN_FEATURE_RANK": f"{decoder}:MAX"}
    start = time.monotonic()
    subprocess.run(command, env=env, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def ffmpeg(arguments: str) -> list[str]:
    return ["ffmpeg", "-nostdin", "-v", "error", "-y", *arguments.split()]


def row(cudagray: str, job: str, decoder: str) -> str:
    arguments, encoder, filters, repeats = JOBS[job]
    repeats *= min(len(os.sched_getaffinity(0)), 12)
    seconds_of(ffmpeg(f"-stream_loop {repeats - 1} -i clip.mp4 -c copy in.mp4"))
    sink = "fakesink" if filters else "filesink location=out"
    alone = "filesrc location=in.mp4 ! decodebin async-handling=true ! video/x-raw ! queue"
    commands = [
        ["gst-launch-1.0", "-q", *f"{alone} ! {encoder} ! {sink}".split()],
        [cudagray, "--quiet", f"--backend={DECODERS[decoder]}", *arguments.split()],
    ]
    if filters and decoder == "avdec_h264":
        commands.append(ffmpeg(f"-i in.mp4 -vf {filters} -f rawvideo -"))
    rounds = [[seconds_of(command, decoder) for command in commands] for _ in range(ROUNDS)]
    bare, ours, *peer = (CLIP_FRAMES * repeats / statistics.median(times) for times in zip(*rounds))
    share = f"{ours / bare:.0%}" + (" MISSED" if ours / bare < TARGET else "")
    theirs = f"{peer[0]:.0f} " if peer else ""
    return f"| `{decoder}` to {job} | {bare:.0f} | {ours:.0f} ({share}) | {theirs}|"


def main() -> None:
    cudagray = os.path.abspath(sys.argv[1])
    print("| frames a second | decoding and encoding alone | `cudagray` | `ffmpeg` |")
    print("|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        seconds_of(ffmpeg(f"-f lavfi -i {CLIP} {H264} clip.mp4"))
        for decoder in DECODERS:
            if subprocess.call(["gst-inspect-1.0", "--exists", decoder]) == 0:
                for job in JOBS:
                    print(row(cudagray, job, decoder), flush=True)


if __name__ == "__main__":
    main()
