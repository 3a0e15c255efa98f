"""Videos like a camera's, for the benchmarks: a photograph that pans, with a sensor's noise."""

import os

import cv2

from python import ffmpeg, photograph

RATE = 30
H264 = "-c:v libx264 -preset medium -sc_threshold 0 -b:v"
H265 = "-c:v libx265 -preset medium -x265-params open-gop=0:scenecut=0:log-level=none -b:v"
# The size, the frames that are encoded, and the encoder.
CLIPS = {
    "h264": ("1920:1080", 300, f"{H264} 8M -g 60"),
    "h265": ("1920:1080", 300, f"{H265} 5M -g 60"),
    "groups-of-250": ("1920:1080", 250, f"{H264} 8M -g 250"),
    "one-keyframe": ("1920:1080", 600, f"{H264} 8M -g 600"),
    "4k": ("3840:2160", 60, f"{H264} 32M -g 60"),
    "short": ("640:360", 60, f"{H264} 1M -g 60"),
}


def footage(kind: str, frames: int) -> str:
    """Writes that clip again and again, unless it is there already, and returns the file's name."""
    size, length, encoder = CLIPS[kind]
    clip, name = f"{kind}.mp4", f"{kind}-{frames}.mp4"
    if not os.path.exists(clip):
        cv2.imwrite("photo.png", photograph(2880, 1620))
        pan = f"crop=1920:1080:480+480*sin(n/80):270+270*sin(n/130),scale={size}"
        scene = f"loop=-1:1,{pan},format=yuv420p,noise=c0s=4:c0f=t"
        ffmpeg(f"-framerate {RATE} -i photo.png -vf {scene} -frames {length} {encoder} {clip}")
    if not os.path.exists(name):
        ffmpeg(f"-stream_loop -1 -i {clip} -c copy -frames {frames} {name}")
    return name
