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
H264 = "-preset veryfast -b:v 8M -pix_fmt yuv420p"
# The command's own settings.
X264 = "-c:v libx264 -preset veryfast -qp 16 -bf 0 -f mp4 out"
VP9 = (
    "-c:v libvpx-vp9 -deadline realtime -cpu-used 4 -threads 8 -row-mt 1 -qmin 16 -qmax 16 -crf 16"
    " -b:v 0 -lag-in-frames 0 -f webm out"
)
# The command's arguments, FFmpeg's for the codecs alone, its filters, and the clip's repeats a core.
JOBS = {
    "raw": ("in.mp4 -", "-f null -", "scale=flags=area,format=gray", 6),
    "raw, 640x360": ("-s 640x360 in.mp4 -", "-f null -", "scale=640:360:flags=area,format=gray", 6),
    "MP4": ("-t mp4 in.mp4 out", X264, "", 1),
    "WebM": ("-t webm in.mp4 out", VP9, "", 1),
}
ROUNDS = 7
TARGET = 0.9


def seconds_of(command: list[str]) -> float:
    start = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def ffmpeg(arguments: str) -> list[str]:
    return ["ffmpeg", "-nostdin", "-v", "error", "-y", *arguments.split()]


def row(cudagray: str, job: str) -> str:
    arguments, alone, filters, repeats = JOBS[job]
    repeats *= min(len(os.sched_getaffinity(0)), 12)
    seconds_of(ffmpeg(f"-stream_loop {repeats - 1} -i clip.mp4 -c copy in.mp4"))
    commands = [ffmpeg(f"-i in.mp4 {alone}"), [cudagray, "--quiet", *arguments.split()]]
    if filters:
        commands.append(ffmpeg(f"-i in.mp4 -vf {filters} -f rawvideo -"))
    rounds = [[seconds_of(command) for command in commands] for _ in range(ROUNDS)]
    bare, ours, *peer = (CLIP_FRAMES * repeats / statistics.median(times) for times in zip(*rounds))
    share = f"{ours / bare:.0%}" + (" MISSED" if ours / bare < TARGET else "")
    theirs = f"{peer[0]:.0f} " if peer else ""
    return f"| to {job} | {bare:.0f} | {ours:.0f} ({share}) | {theirs}|"


def main() -> None:
    cudagray = os.path.abspath(sys.argv[1])
    print("| frames a second | decoding and encoding alone | `cudagray` | `ffmpeg` |")
    print("|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        seconds_of(ffmpeg(f"-f lavfi -i {CLIP} {H264} clip.mp4"))
        for job in JOBS:
            print(row(cudagray, job), flush=True)


if __name__ == "__main__":
    main()
