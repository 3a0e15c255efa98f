"""Videos of every awkward kind, whose parameters follow from a seed."""

import random

import numpy as np
from media import ffmpeg

X264 = "-c:v libx264 -preset veryfast -sc_threshold 0 -x264-params"
X265 = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=none:scenecut=0:rc-lookahead=9"
BARE_X264 = f"{X264} keyint={{g}}:bframes={{b}}:b-adapt=0"
OPEN_X264 = f"{BARE_X264}:open-gop=1"
REFRESH = f"{X264} keyint={{g}}:intra-refresh=1:ref=1:bframes=0"
OPEN_X265 = f"{X265}:keyint={{g}}:bframes={{b}}"
MPEG2 = "-c:v mpeg2video -q:v 4 -g {g} -bf 2"
VARIABLE = (
    "-vf settb=1/1000,setpts=N*40+mod(N*N\\,7)*5+gt(N\\,30)*900 -vsync vfr -enc_time_base 1/1000"
)
SOUND = "-f lavfi -i sine=d=4"


def copied(options=""):
    """Into the container that the name asks for, without encoding."""

    def step(source, target, dice):
        ffmpeg(
            *options.format(at=dice.uniform(0.3, 1.5)).split(), "-i", source, "-c", "copy", target
        )

    return step


def begun_late(source, target, dice):
    data = source.read_bytes()
    target.write_bytes(data[dice.randrange(len(data) // 20, len(data) // 5) // 188 * 188 :])


def repeated(source, target, dice):
    target.write_bytes(source.read_bytes() * 2)


def joined_to(options):
    def step(source, target, dice):
        ffmpeg("-i", source, *options.split(), "-pix_fmt", "yuv420p", target)
        target.write_bytes(source.read_bytes() + target.read_bytes() + source.read_bytes())

    return step


def concatenated(options):
    def step(source, target, dice):
        ffmpeg("-i", source, *options.split(), other := source.with_stem("other"))
        listing = source.with_suffix(".txt")
        listing.write_text("".join(f"file {path.name}\n" for path in [source, other, source]))
        ffmpeg("-f", "concat", "-i", listing, "-c", "copy", target)

    return step


def without_a_reference_frame(source, target, dice):
    ffmpeg("-i", source, "-c", "copy", "-bsf:v", "noise=drop=eq(n\\,22)", target)


def without_its_list_of_keyframes(source, target, dice):
    target.write_bytes(source.read_bytes().replace(b"stss", b"free"))


# The encoder's options, and for some the file that they make and a step from that to the named one.
KINDS = {
    "b-frames.mp4": [f"{SOUND} {BARE_X264}"],
    "one-group.mp4": [f"{X264} keyint=999"],
    "no-b-frames.mov": [f"{X264} keyint={{g}}:bframes=0"],
    "fragments.mp4": [f"{SOUND} {BARE_X264} -movflags frag_keyframe+empty_moov"],
    "indexed-fragments.mp4": [f"{BARE_X264} -movflags dash+global_sidx"],
    "negative-offsets.mov": [f"{BARE_X264} -movflags negative_cts_offsets"],
    "late-start.mp4": [f"{BARE_X264} -output_ts_offset 8"],
    "trimmed.mp4": [BARE_X264, "mp4", copied("-ss {at} -t 1.5")],
    "trimmed-open.mp4": [OPEN_X264, "mp4", copied("-ss {at}")],
    "trimmed-h265.mp4": [OPEN_X265, "mp4", copied("-ss {at}")],
    "no-display-times.mp4": [BARE_X264, "h264", copied()],
    "late-b-frames.mp4": [
        f"{BARE_X264}:zones=0,40,q=30 -force_key_frames expr:lt(n,20)",
        "h264",
        copied(),
    ],
    "variable.mp4": [f"{BARE_X264} {VARIABLE}"],
    "variable.mkv": [f"{SOUND} {BARE_X264} {VARIABLE}"],
    "no-cues.mkv": [f"{BARE_X264} -live 1"],
    "open.mp4": [OPEN_X264],
    "open.mkv": [OPEN_X264],
    "open.ts": [f"{SOUND} {OPEN_X264}"],
    "open.h264": [OPEN_X264],
    "refresh.mp4": [REFRESH],
    "refresh.ts": [REFRESH],
    "late.ts": [BARE_X264, "ts", begun_late],
    "late-open.ts": [OPEN_X264, "ts", begun_late],
    "late-refresh.ts": [REFRESH, "ts", begun_late],
    "late-h265.ts": [OPEN_X265, "ts", begun_late],
    "late-mpeg2.ts": [MPEG2, "ts", begun_late],
    "twice.ts": [BARE_X264, "ts", repeated],
    "twice.hevc": [OPEN_X265, "hevc", repeated],
    "new-parameters.h264": [
        f"{BARE_X264} -crf 20",
        "h264",
        joined_to("-c:v libx264 -preset veryfast -crf 35 -g 9"),
    ],
    "new-size.ts": [BARE_X264, "ts", joined_to("-c:v libx264 -s 64x48 -g 9")],
    "new-range.mp4": [BARE_X264, "mp4", concatenated("-preset veryfast -g 9 -pix_fmt yuvj420p")],
    "no-keyframes-listed.mp4": [BARE_X264, "mp4", without_its_list_of_keyframes],
    "lost-frame.mp4": ["-c:v mpeg4 -q:v 3 -g 99 -bf 2", "mp4", without_a_reference_frame],
    "interlaced.ts": [f"{BARE_X264}:tff=1"],
    "h264.avi": [BARE_X264],
    "h264.flv": [f"{SOUND} -ar 44100 {BARE_X264}"],
    "h264.m3u8": [f"{BARE_X264} -hls_time 0.5 -hls_list_size 0"],
    "h265.mp4": [OPEN_X265],
    "h265-closed.mkv": [f"{OPEN_X265}:open-gop=0:radl=1"],
    "h265-layers.ts": [f"{OPEN_X265}:temporal-layers=1"],
    "h265.hevc": [OPEN_X265],
    "mpeg2.mpg": [f"{SOUND} {MPEG2}"],
    "mpeg2.m2v": [f"{MPEG2} -flags +ildct+ilme"],
    "mpeg2.mxf": [MPEG2],
    "mpeg1.mpg": ["-c:v mpeg1video -q:v 9 -g {g} -bf 1"],
    "mpeg4.avi": ["-c:v mpeg4 -q:v 3 -g {g} -bf 2"],
    "mpeg4.mp4": ["-c:v mpeg4 -q:v 3 -g {g} -bf 2"],
    "packed-b-frames.avi": ["-c:v libxvid -q:v 3 -g {g} -bf 2"],
    "vp8.webm": ["-c:v libvpx -g {g} -auto-alt-ref 1 -lag-in-frames 16 -cpu-used 8"],
    "vp9.webm": ["-c:v libvpx-vp9 -g {g} -auto-alt-ref 1 -cpu-used 8"],
    "vp9.mp4": ["-c:v libvpx-vp9 -g {g} -cpu-used 8"],
    "vp9.ivf": ["-c:v libvpx-vp9 -g {g} -deadline realtime -cpu-used 8"],
    "av1.mp4": ["-c:v libaom-av1 -g {g} -cpu-used 8 -usage realtime"],
    "av1.obu": ["-c:v libaom-av1 -g {g} -cpu-used 8 -usage realtime"],
    "wmv2.wmv": ["-c:v wmv2 -q:v 3 -g {g}"],
    "theora.ogv": ["-c:v libtheora -g {g}"],
    "ffv1.mkv": ["-c:v ffv1 -g {g}"],
    "mjpeg.avi": ["-c:v mjpeg -q:v 3 -strict -1"],
    "prores.mov": ["-c:v prores -pix_fmt yuv422p10le"],
    "raw.y4m": [""],
    "pictures.mjpeg": ["-q:v 3 -strict -1"],
    "animation.gif": ["-pix_fmt rgb8"],
    "animation.webp": ["-c:v libwebp_anim -compression_level 0"],
}


def generate(folder, name, seed, size="96x64", more_frames=0):
    dice = random.Random(f"{name} {seed}")
    options, *rest = KINDS[name]
    options = options.format(g=dice.randint(6, 25), b=dice.randint(2, 5))
    moving = f"testsrc2=s={size}:r=25,noise=c0s=9:c0f=t:c0_seed={seed},trim=end_frame={dice.randint(60, 99) + more_frames}"
    first = folder / (f"first.{rest[0]}" if rest else name)
    arguments = options.removeprefix(SOUND).split()
    sound = SOUND.split() if options.startswith(SOUND) else []
    ffmpeg("-f", "lavfi", "-i", moving, *sound, "-pix_fmt", "yuv420p", *arguments, first)
    if rest:
        rest[1](first, folder / name, dice)
    return folder / name


class Unit:
    """A NAL unit of H.264, written bit by bit."""

    def __init__(self, kind, is_reference=True):
        self.bits = f"0{3 * is_reference:02b}{kind:05b}"

    def put(self, *fields):
        """A string is bits as they are, and a number is in Golomb's code."""
        for field in fields:
            code = field if isinstance(field, str) else f"{field + 1:b}"
            self.bits += code if isinstance(field, str) else "0" * (len(code) - 1) + code
        return self

    def align(self):
        return self.put("0" * (-len(self.bits) % 8))

    def __bytes__(self):
        bits = self.put("1").align().bits
        escaped = bytearray()
        for byte in int(bits, 2).to_bytes(len(bits) // 8, "big"):
            escaped += b"\3" * (escaped.endswith(b"\0\0") and byte <= 3) + bytes([byte])
        return b"\0\0\0\1" + escaped


def field_pictures(levels, group, whole_frames=0):
    """H.264 of flat 16×32 frames with each field as a picture, which FFmpeg's encoders never write."""
    stream = b""
    for number, level in enumerate(levels):
        place = number % group
        if place == 0:
            stream += bytes(Unit(7).put(f"{77:08b}{0:08b}{30:08b}", 0, 4, 2, 2, "0", 0, 0, "00100"))
            stream += bytes(Unit(8).put(0, 0, "00", 0, 0, 0, "000", 0, 0, 0, "000"))
        for structure in ["0"] if number < whole_frames else ["10", "11"]:
            is_idr = place == 0 and structure != "11"
            unit = Unit(5 if is_idr else 1).put(0, 7, 0, f"{place:08b}{structure}")
            unit.put(*([number % 2, "00"] if is_idr else ["0"]), 0)
            for _ in range(2 if structure == "0" else 1):
                unit.put(25).align().put(f"{level:08b}" * 256, f"{128:08b}" * 128)
            stream += bytes(unit)
    return stream, np.broadcast_to(np.array(levels, np.uint8)[:, None, None], (len(levels), 32, 16))
