"""Videos of every kind give what a player shows."""

import os
import re
import struct
import unittest

import numpy as np
from harness import (
    BARS,
    H264,
    H265,
    CommandTestCase,
    counting,
    encoded,
    gray_of,
    is_sanitized,
    noise,
    over_white,
    rescaled,
)
from PIL import Image

CLIP = np.stack([BARS] * 3)
FULL = "-vf scale=out_range=pc -color_range pc"
BT709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
VP9 = "-c:v libvpx-vp9 -lossless 1"
AV1 = "-c:v libaom-av1 -crf 0 -cpu-used 8"
SOUND = "-f lavfi -i sine=d=0.2"
LEVELS_KEPT = {
    "limited.mp4": f"{H264} -pix_fmt yuv420p",
    "described.mp4": f"{H264} -pix_fmt yuv420p {BT709}",
    "full.mp4": f"{H264} -pix_fmt yuv420p {FULL}",
    "full-described.mp4": f"{H264} -pix_fmt yuv420p {FULL} {BT709}",
    "full-described.mov": f"{H264} -pix_fmt yuv420p {FULL} {BT709}",
    "full-hevc.mov": f"{H265} -pix_fmt yuv420p {FULL}",
    "full-hevc-10-bit.mp4": f"{H265} -pix_fmt yuv420p10le {FULL} {BT709}",
    "full.ts": f"{H264} -pix_fmt yuv420p {FULL} -muxrate 500k",
    "full.webm": f"{VP9} -pix_fmt yuv420p {FULL}",
    "full.y4m": f"-pix_fmt yuv420p {FULL}",
    "long-header.y4m": "-pix_fmt yuv420p -vf setsar=1000/1001 -r 25000/1001 -color_range tv",
    "mpeg2.mxf": "-c:v mpeg2video -q:v 1 -qmin 1 -pix_fmt yuv420p",
    "fragments.mp4": f"{H264} -pix_fmt yuv420p -movflags frag_keyframe+empty_moov",
    "sound.mp4": f"{SOUND} {H264} -pix_fmt yuv420p",
    "elementary.h264": f"{H264} -pix_fmt yuv420p",
    "444-12-bit.mkv": f"{H265} -pix_fmt yuv444p12le",
    "grey.mkv": "-c:v ffv1",
    "grey-16-bit.mkv": "-c:v ffv1 -pix_fmt gray16le",
    "grey-raw.avi": "-c:v rawvideo",
    "grey-h264.mp4": f"{H264} -pix_fmt gray",
    "grey-hevc.mp4": f"{H265} -pix_fmt gray",
    "mjpeg.avi": "-c:v mjpeg -q:v 1",
    "mjpeg-described.mov": f"-c:v mjpeg -q:v 1 {BT709}",
    "v210.mov": "-c:v v210",
    "grey-described.mp4": f"{H265} -vf scale=out_range=tv,format=yuv420p,extractplanes=y {BT709} -color_range tv",
    "full-av1.mkv": f"{AV1} -pix_fmt yuv420p {FULL}",
    "bare-av1.obu": f"{AV1} -pix_fmt yuv420p",
    "animated.avif": f"{AV1} -pix_fmt yuv420p",
    "raw.nut": "-c:v rawvideo -pix_fmt yuv420p",
    "short-track.mp4": f"-f lavfi -i sine=d=9 {H264} -pix_fmt yuv420p",
    "long-sound.mkv": f"-f lavfi -i sine=d=9 {H264} -pix_fmt yuv420p",
    "late-start.mp4": f"{H264} -pix_fmt yuv420p -output_ts_offset 8",
}


def with_matrix(mp4, a, b, c, d):
    at = mp4.index(b"tkhd") + 44
    return mp4[:at] + struct.pack(">5i", a << 16, b << 16, 0, c << 16, d << 16) + mp4[at + 20 :]


def turned(mp4, quarters):
    """With its track's matrix turned clockwise."""
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][quarters]
    return with_matrix(mp4, cos, sin, -sin, cos)


def with_edits(mp4, *edits):
    """Each is a start, which for a pause is None, and a length, both in frames."""
    at = mp4.index(b"elst") + 8
    table = b"".join(
        struct.pack(">IiI", length * 40, -1 if start is None else start * 512, 1 << 16)
        for start, length in edits
    )
    mp4 = bytearray(mp4[:at] + struct.pack(">I", len(edits)) + table + mp4[at + 16 :])
    for box in [b"moov", b"trak", b"edts", b"elst"]:
        size = mp4.index(box) - 4
        struct.pack_into(">I", mp4, size, struct.unpack_from(">I", mp4, size)[0] + len(table) - 12)
    return mp4


class VideosTest(CommandTestCase):
    def test_every_kind_has_the_right_levels(self):
        for name, how in LEVELS_KEPT.items():
            with self.subTest(name):
                self.assert_gives(self.make(name, CLIP, how), CLIP, tolerance=2)

    def test_a_range_that_the_container_alone_states_is_believed(self):
        for name, codec in [("in.mp4", H264), ("hevc.mp4", H265), ("in.mkv", H265)]:
            with self.subTest(name):
                self.make("planes.y4m", CLIP, f"-pix_fmt yuv420p {FULL}")
                self.put("planes.y4m", self.get("planes.y4m").replace(b" XCOLORRANGE=FULL", b""))
                self.ffmpeg(f"-i planes.y4m {codec} plain.mkv")
                self.ffmpeg(f"-i plain.mkv -c copy -color_range pc {BT709} {name}")
                self.assert_gives(name, CLIP, tolerance=2)

    def test_dnxhr(self):
        clip = np.tile(CLIP, (1, 4, 4))
        self.make("in.mov", clip, "-c:v dnxhd -profile:v dnxhr_hq -pix_fmt yuv422p")
        self.assert_gives("in.mov", clip, tolerance=2)

    def test_hdr_keeps_its_own_luma(self):
        hdr = "-color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc"
        self.assert_gives(
            self.make("in.mp4", CLIP, f"{H265} -pix_fmt yuv420p10le {hdr}"), CLIP, tolerance=2
        )

    def test_input_range_overrules_a_label(self):
        self.make("in.y4m", CLIP, f"-pix_fmt yuv420p {FULL}")
        self.put("unlabelled.y4m", self.get("in.y4m").replace(b" XCOLORRANGE=FULL", b""))
        self.assert_gives("unlabelled.y4m", CLIP, "--input-range=full")
        stretched = np.clip(np.round((CLIP - 16.0) * 255 / 219), 0, 255)
        self.assert_gives("in.y4m", stretched, "--input-range=limited")

    def test_a_deep_video_keeps_its_depth(self):
        lossless = "-c:v libx265 -x265-params log-level=none:lossless=1"
        for name, bits, how in [
            ("in.mkv", 16, "-c:v ffv1"),
            ("in.mkv", 12, "-c:v ffv1"),
            ("in.nut", 14, "-c:v rawvideo"),
            ("in.y4m", 10, "-strict -1"),
            ("in.mp4", 12, lossless),
            ("in.mp4", 10, lossless),
        ]:
            with self.subTest(name=name, bits=bits):
                clip = noise(2, 32, 64, dtype=np.uint16) >> 16 - bits
                self.make(name, clip, how, f"gray{bits}le")
                self.assert_gives(name, rescaled(clip, 2**bits - 1, 65535), "--depth=16")

    def test_a_format_that_the_core_lacks_loses_nothing(self):
        rgba = noise(2, 10, 18, 4, dtype=np.uint16)
        for layout, pixels, expected in [
            ("rgb48le", rgba[..., :3], gray_of(rgba[..., :3])),
            ("rgba64le", rgba, gray_of(over_white(rgba, 65535))),
            ("ya16le", rgba[..., :2], over_white(rgba[..., :2], 65535)[..., 0]),
        ]:
            with self.subTest(layout):
                self.assert_gives(
                    self.make("in.mov", pixels, "-c:v png", layout), expected, "--depth=16"
                )
        indexed = Image.fromarray(gray := noise(10, 18))
        indexed.putpalette(np.repeat(np.arange(255, -1, -1, np.uint8), 3).tobytes())
        self.ffmpeg(f"-i {self.put('in.png', encoded(indexed, 'png'))} -c:v rawvideo in.avi")
        self.assert_gives("in.avi", 255 - gray)
        self.assert_gives(
            self.make("in.nut", CLIP // 128 * 255, "-c:v rawvideo -pix_fmt monow"),
            CLIP // 128 * 255,
        )

    def test_the_track_is_the_one_that_a_player_shows(self):
        self.make("video.mp4", counting(12), f"{H264} -pix_fmt yuv420p")
        self.make("other.mp4", np.full((12, 96, 128), 99, np.uint8), f"{H264} -pix_fmt yuv420p")
        self.put("cover.jpg", encoded(noise(200, 200), "jpeg"))
        for first, name, how in [
            ("other.mp4", "in.mkv", "-disposition:0 0 -disposition:1 default"),
            ("cover.jpg", "in.mkv", "-disposition default"),
            ("cover.jpg", "in.mp4", "-disposition:0 attached_pic"),
            ("cover.jpg", "in.mov", ""),
        ]:
            with self.subTest(first=first, name=name):
                self.ffmpeg(f"-i {first} -i video.mp4 -map 0 -map 1 -c copy {how} {name}")
                self.assert_gives(name, counting(12), tolerance=2)

    def test_every_mirror_and_turn_in_the_stream_itself_is_followed(self):
        clip = CLIP.copy()
        clip[:, :16, :16] = 200
        self.make("in.h264", clip, f"{H264} -pix_fmt yuv420p")
        for how, upright in {
            "rotate=90": np.rot90(clip, 1, (1, 2)),
            "flip=horizontal": clip[..., ::-1],
            "flip=vertical": clip[:, ::-1],
        }.items():
            with self.subTest(how):
                insert = f"h264_metadata=display_orientation=insert:{how}"
                self.ffmpeg(f"-i in.h264 -c copy -bsf:v {insert} turned.h264")
                self.assert_gives("turned.h264", upright, tolerance=2)
        mp4 = self.get(self.make("in.mp4", clip, f"{H264} -pix_fmt yuv420p"))
        self.put("transverse.mp4", with_matrix(mp4, 0, -1, -1, 0))
        self.assert_gives("transverse.mp4", clip[:, ::-1, ::-1].swapaxes(1, 2), tolerance=2)

    def test_a_turned_matroska_file_comes_out_upright(self):
        mkv = self.get(self.make("in.mkv", CLIP, f"-c:v ffv1 -live 1 -write_crc32 0 {BT709}"))
        roll = bytes.fromhex("7670 87 7675 84") + struct.pack(">f", 90)
        # In place of the track's colour, flags and display unit, which are as long.
        at = mkv.index(bytes.fromhex("b08150 ba8120")) + 6
        size = mkv[at - 7] - 0x80 - 6
        void = b"\xec" + bytes([0x80 + size - len(roll) - 2])
        self.put("in.mkv", mkv[:at] + (roll + void).ljust(size, b"\0") + mkv[at + size :])
        self.assert_gives("in.mkv", np.rot90(CLIP, 1, (1, 2)))

    def test_a_turned_video_comes_out_upright(self):
        clip = CLIP.copy()
        clip[:, :16, :16] = 200
        self.make("in.mp4", clip, f"{H264} -pix_fmt yuv420p")
        for quarters in range(1, 4):
            with self.subTest(quarters):
                upright = np.rot90(clip, -quarters, (1, 2))
                self.put("turned.mp4", turned(self.get("in.mp4"), quarters))
                self.assert_near(self.played("turned.mp4"), upright, 2)
                self.assert_gives("turned.mp4", upright, tolerance=2)
                half = f"--size={upright.shape[2] // 2}x"
                self.assert_near(self.frames(half, "turned.mp4"), upright[:, ::2, ::2], 2)
                self.convert("turned.mp4", "out.mp4")
                self.assert_near(self.played("out.mp4"), upright, 3)
        self.assert_near(self.frames("--depth=16", "turned.mp4") / 257, upright, 2)

    def test_one_side_keeps_the_shape_of_pixels_that_are_not_square(self):
        self.make("in.mp4", CLIP, f"{H264} -pix_fmt yuv420p -vf setsar=2")
        self.assertEqual(self.frames("in.mp4").shape, (3, 32, 80))
        self.assertEqual(self.frames("--size=x16", "in.mp4").shape, (3, 16, 80))

    def test_transparent_video_lies_over_white(self):
        ink = np.zeros((*CLIP.shape, 4), np.uint8)
        ink[..., 3] = 255 - CLIP
        self.assert_gives(self.make("in.mov", ink, "-c:v png", "rgba"), CLIP, tolerance=2)
        self.make("in.webm", ink, f"{VP9} -pix_fmt yuva420p", "rgba")
        self.assert_gives("in.webm", CLIP, tolerance=2)

    def test_interlaced_video_loses_its_combing_and_no_frame(self):
        combed = CLIP.copy()
        combed[:, 1::2] = 90
        fields = "-flags +ildct+ilme -vf setfield=tff"
        for name, how in {
            "h264.mp4": f"{H264} -pix_fmt yuv420p {fields}",
            "10-bit.mp4": f"{H264} -pix_fmt yuv422p10le {fields}",
            "mpeg2.mpg": f"-c:v mpeg2video -q:v 1 -qmin 1 -pix_fmt yuv420p {fields}",
        }.items():
            with self.subTest(name):
                self.assert_gives(self.make(name, combed, how), CLIP, tolerance=3)
        self.make("progressive.mpg", combed, "-c:v mpeg2video -q:v 1 -qmin 1 -pix_fmt yuv420p")
        self.assert_gives("progressive.mpg", combed, tolerance=3)

    def test_a_stream_that_changes_size_keeps_its_first_and_every_frame(self):
        clip = counting(20)
        self.make("small.ts", clip[:10], f"{H264} -pix_fmt yuv420p")
        self.make("large.ts", clip[10:], f"{H264} -pix_fmt yuv420p -s 96x64 {BT709}")
        self.put("in.ts", self.get("small.ts") + self.get("large.ts"))
        self.assert_gives("in.ts", clip, tolerance=2)
        for output in ["out.mp4", "out.mkv", "out.webm"]:
            with self.subTest(output):
                self.convert("in.ts", output)
                self.assert_near(self.played(output), clip, 3)

    def test_each_part_of_a_joined_stream_has_its_own_range(self):
        for name, codec in {"in.h264": "-c:v libx264 -qp 1", "in.hevc": H265}.items():
            with self.subTest(name):
                parts = [
                    self.get(self.make(name, CLIP, f"{codec} -pix_fmt {layout}"))
                    for layout in ["yuv420p", "gray", "yuv444p10le"]
                ]
                self.put(name, b"".join(parts) * 4)
                self.assert_gives(name, np.tile(CLIP, (12, 1, 1)), tolerance=2)

    def test_a_part_that_states_no_range_does_not_inherit_one(self):
        parts = [
            self.get(self.make("in.h264", CLIP, f"{H264} -pix_fmt yuv420p {how}"))
            for how in ["", FULL]
        ]
        self.put("in.h264", b"".join(parts) * 3)
        self.assert_gives("in.h264", np.tile(CLIP, (6, 1, 1)), tolerance=2)

    def test_an_edit_list_may_show_frames_twice(self):
        mp4 = self.get(
            self.make(
                "in.mp4",
                counting(200),
                f"{H264} -pix_fmt yuv420p -g 1 -metadata comment={'x' * 20000}",
            )
        )
        self.put("in.mp4", with_edits(mp4, (0, 200), (0, 200)))
        self.assert_near(self.frames("in.mp4"), np.tile(counting(200), (2, 1, 1)), 2)

    def test_a_pause_in_an_edit_list_gives_no_frame_or_an_error(self):
        clip = counting(25)
        for delay, how in [(0, "-bf 0"), (2, "-bf 2 -b_strategy 0")]:
            mp4 = self.get(self.make("in.mp4", clip, f"-qp 1 -pix_fmt yuv420p -g 5 {how}"))
            for first, edits in [
                (0, [(delay, 10), (None, 5), (delay + 10, 10)]),
                (7, [(delay + 7, 10), (None, 5), (delay + 20, 5)]),
                (0, [(delay, 10), (None, 5)]),
            ]:
                with self.subTest(how=how, edits=edits):
                    self.put("in.mp4", with_edits(mp4, *edits))
                    self.assert_near(self.frames("--frames=10", "in.mp4"), clip[first:][:10], 2)
                    run = self.run_command("in.mp4", "-")
                    self.assertIn(b": its edit list has a pause after 10 frames", run.stderr)
                    self.assertEqual(run.returncode, 1)
            self.put("in.mp4", with_edits(mp4, (None, 5), (delay, 25)))
            self.assert_gives("in.mp4", clip, tolerance=2)
        # This pause ends before the time of the first frame, so nothing fills it.
        self.put("in.mp4", with_edits(mp4, (2, 25), (None, 1)))
        self.assert_near(self.frames("in.mp4"), clip, 2)

    def test_frames_that_b_frames_delay_are_kept_unless_an_edit_list_cuts_them(self):
        clip = counting(25)
        b_frames = "-c:v libx264 -qp 1 -pix_fmt yuv420p -g 10 -bf 3 -b_strategy 0"
        for how in [
            "",
            "-use_editlist 0",
            "-movflags frag_keyframe",
            "-movflags frag_keyframe+empty_moov",
        ]:
            with self.subTest(how):
                self.assert_gives(self.make("in.mp4", clip, f"{b_frames} {how}"), clip, tolerance=2)
        mp4 = self.get(self.make("in.mp4", clip, b_frames))
        at = mp4.index(b"elst") + 12
        self.put("cut.mp4", mp4[:at] + struct.pack(">I", 600) + mp4[at + 4 :])
        self.assert_gives("cut.mp4", clip[:15], tolerance=2)

    def test_a_phones_last_frame_is_kept(self):
        self.make("in.mp4", counting(6), f"{H264} -pix_fmt yuv420p")
        self.ffmpeg(
            r"-i in.mp4 -c copy -bsf:v 'setts=duration=if(eq(N\,5)\,0\,DURATION)' -use_editlist 0 android.mp4"
        )
        self.assert_gives("android.mp4", counting(6), tolerance=2)
        how = "-c:v libx264 -qp 1 -pix_fmt yuv420p -b_strategy 0 -movflags negative_cts_offsets"
        self.assert_gives(self.make("iphone.mov", counting(9), how), counting(9), tolerance=2)

    def test_a_false_frame_rate_is_not_passed_on(self):
        self.make("in.wmv", counting(24), "-vf settb=1/60,setpts=N -r 60 -q:v 1")
        self.convert("in.wmv", "out.webm")
        shown = self.ffmpeg("-i out.webm -pix_fmt gray -f rawvideo -")[:: 64 * 48]
        self.assertEqual(len(set(shown)), 24)

    def test_an_even_rate_stays_even(self):
        for name, how in {
            "repeated-times.avi": "-bf 2",
            "sound-comes-first.mkv": "-f lavfi -i sine=d=3 -c:a aac -c:v libx264 -pix_fmt yuv420p",
        }.items():
            with self.subTest(name):
                self.make(name, counting(100), f"{how} -r 30 -vf settb=1/30,setpts=N")
                self.convert(name, "out.mkv")
                packets = self.ffmpeg("-i out.mkv -c copy -f framecrc -").decode()
                times = re.findall(r"^0, +\S+ +(\d+)", packets, re.MULTILINE)
                self.assert_near(np.array(times, int), np.arange(100) * 1000 // 30, 1)

    def test_a_trimmed_mp4_has_just_the_frames_of_its_edit_list(self):
        clip = counting(150)
        cuts = [(40, ""), (125, ""), (140, "-movflags faststart"), (99, "-f mov")]
        for codec in ["-c:v libx264 -qp 1 -sc_threshold 0", H265, VP9, AV1]:
            self.make("whole.mp4", clip, f"{codec} -pix_fmt yuv420p -g 50")
            for first, how in cuts if "x264" in codec else cuts[:1]:
                with self.subTest(codec=codec, first=first):
                    self.ffmpeg(f"-ss {first / 25} -i whole.mp4 -c copy {how} in.mp4")
                    self.assert_gives("in.mp4", clip[first:], tolerance=2)

    def test_an_output_states_the_rate_that_its_frames_have(self):
        self.make("in.mp4", counting(20), "-c:v libx264 -pix_fmt yuv420p")
        self.ffmpeg("-i in.mp4 -c copy in.ts -c copy in.avi in.wmv")
        self.ffmpeg("-ss 0.1 -i in.mp4 -c copy trimmed.mp4")
        for name in ["trimmed.mp4", "in.ts", "in.avi", "in.wmv"]:
            with self.subTest(name):
                self.convert(name, "out.webm")
                nanoseconds_a_frame = bytes.fromhex("23e38384") + struct.pack(">I", 40_000_000)
                self.assertIn(nanoseconds_a_frame, self.get("out.webm"))

    def test_a_raw_mpeg_stream_is_not_taken_for_a_picture(self):
        for name in ["in.m1v", "in.m2v", "in.m4v"]:
            with self.subTest(name):
                how = "-q:v 1" + (" -f m4v" if name == "in.m4v" else "")
                self.make(name, noise(5, 96, 160), how)
                self.assert_gives(name, self.played(name), tolerance=3)

    def test_a_large_mp4_with_its_index_at_the_end_comes_through_a_pipe(self):
        clip = noise(12, 1000, 1000)
        self.make("in.mov", clip, "-c:v png -compression_level 0")
        self.assert_gives("in.mov", clip)

    def test_a_long_pipe_in_fragments_needs_no_copy(self):
        clip = noise(12, 1000, 1000)
        self.make("in.mov", clip, "-c:v png -compression_level 0 -movflags frag_keyframe")
        env = os.environ | {"TMPDIR": "missing"}
        self.assert_near(self.frames("-", input=self.get("in.mov"), env=env), clip)

    def test_what_cannot_be_decoded_is_named(self):
        self.ffmpeg(f"{SOUND} sound.m4a sound.mp3 sound.wav sound.flv")
        avi = self.get(self.make("in.avi", CLIP))
        for name, cause in {
            "sound.m4a": "it holds no picture or video",
            "sound.mp3": "it holds no picture or video",
            "sound.wav": "it holds no picture or video",
            "sound.flv": "it holds no picture or video",
            self.put("odd.avi", avi.replace(b"FMP4", b"ODD1")): ".* no decoder .* ODD1",
            self.put("empty", b""): "it is empty",
            self.put("zeros", bytes(5000)): "it is damaged or of an unknown format.*",
            self.put("text.txt", b"This is no picture.\n" * 20): ".* unknown format.*",
            self.put("noise", noise(9999).tobytes()): ".+",
        }.items():
            with self.subTest(name):
                self.assert_refused(f"cannot convert {name}: {cause}", name, "out.mp4")

    def test_a_size_past_the_limits_is_refused_under_a_cap_on_memory_and_time(self):
        avi = self.get(self.make("in.avi", CLIP, "-c:v rawvideo"))
        size = avi.index(b"strf") + 12
        self.make("in.h264", CLIP, f"{H264} -pix_fmt yuv420p")
        capped = ["prlimit", "--cpu=10"] + ([] if is_sanitized() else [f"--data={1 << 30}"])
        for name, data, *options in [
            ("wide", b"YUV4MPEG2 W262145 H2 F1:1 Cmono\nFRAME\n" + bytes(2 * 262145)),
            ("large", b"YUV4MPEG2 W60000 H60000 F1:1 Cmono\nFRAME\n" + bytes(999)),
            ("avi", avi[:size] + struct.pack("<ii", 60000, 60000) + avi[size + 8 :]),
            ("grey", self.get("in.h264"), "--size=60000x60000"),
        ]:
            with self.subTest(name):
                error = f"cannot convert {name}: .*(60000x60000|262145x2).*"
                self.assert_refused(error, *options, self.put(name, data), "-", prefix=capped)

    def test_memory_does_not_grow_with_length(self):
        self.make("in.h264", noise(10, 120, 160), f"{H264} -pix_fmt yuv420p")
        peaks = []
        for repeats in [
            40,
            200,
        ]:  # 14 and 70 MB, which the encoder takes more slowly than it comes.
            data = self.get("in.h264") * repeats
            run, peak = self.peak_megabytes("-", "out.mp4", input=data)
            self.assertIn(f" {repeats * 10} frames".encode(), run.stderr)
            peaks.append(peak)
        self.assertLess(peaks[1], peaks[0] + 20)


if __name__ == "__main__":
    unittest.main(verbosity=2)
