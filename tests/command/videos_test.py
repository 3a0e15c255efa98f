"""Videos of every kind give what a player shows, and bad ones an error."""

import os
import re
import struct
import unittest

import numpy as np
from harness import BARS, H264, H265, CommandTestCase, counting, noise
from support import installed

CLIP = np.stack([BARS] * 3)
FULL = "-vf scale=out_range=pc -color_range pc"
BT709 = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
VP9 = "-c:v libvpx-vp9 -lossless 1"
SOUND = "-f lavfi -i sine=d=0.2"
LEVELS_KEPT = {
    "limited.mp4": f"{H264} -pix_fmt yuv420p",
    "described.mp4": f"{H264} -pix_fmt yuv420p {BT709}",
    "full.mp4": f"{H264} -pix_fmt yuv420p {FULL}",
    "full-described.mp4": f"{H264} -pix_fmt yuv420p {FULL} {BT709}",
    "full-described.mov": f"{H264} -pix_fmt yuv420p {FULL} {BT709}",
    "full-hevc.mov": f"{H265} -pix_fmt yuv420p {FULL}",
    "full-hevc-10-bit.mp4": f"{H265} -pix_fmt yuv420p10le {FULL} {BT709}",
    "full.ts": f"{H264} -pix_fmt yuv420p {FULL}",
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
}


def turned(mp4, quarters):
    """With its track's matrix turned clockwise."""
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][quarters]
    at = mp4.index(b"tkhd") + 44
    return (
        mp4[:at]
        + struct.pack(">5i", cos << 16, sin << 16, 0, -sin << 16, cos << 16)
        + mp4[at + 20 :]
    )


class VideosTest(CommandTestCase):
    def test_every_kind_has_the_right_levels(self):
        for name, how in LEVELS_KEPT.items():
            with self.subTest(name):
                self.assert_gives(self.make(name, CLIP, how), CLIP, tolerance=2)

    def test_full_range_needs_no_parser(self):
        env = os.environ | {"GST_PLUGIN_FEATURE_RANK": "h264parse:0,h265parse:0"}
        for name in ["described.mp4", "full-described.mp4", "full-hevc-10-bit.mp4"]:
            with self.subTest(name):
                self.make(name, CLIP, LEVELS_KEPT[name])
                self.assert_near(self.frames("--backend=cpu", name, env=env), CLIP, 2)

    def test_input_range_overrules_a_label(self):
        self.make("in.y4m", CLIP, f"-pix_fmt yuv420p {FULL}")
        self.put("unlabelled.y4m", self.get("in.y4m").replace(b" XCOLORRANGE=FULL", b""))
        self.assert_gives("unlabelled.y4m", CLIP, "--input-range=full")
        stretched = np.clip(np.round((CLIP - 16.0) * 255 / 219), 0, 255)
        self.assert_gives("in.y4m", stretched, "--input-range=limited")

    def test_a_deep_video_keeps_its_depth(self):
        clip = noise(2, 10, 18, dtype=np.uint16)
        self.assert_gives(self.make("in.mkv", clip, "-c:v ffv1", "gray16le"), clip, "--depth=16")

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
        # GStreamer 1.26 drops the last frame.
        self.make("in.webm", ink, f"{VP9} -pix_fmt yuva420p", "rgba")
        self.assert_gives("in.webm", CLIP[:2], "--frames=2", tolerance=2)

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

    def test_a_playlist_finds_the_files_beside_it(self):
        self.make("in.mp4", counting(20), f"{H264} -pix_fmt yuv420p -g 10")
        self.ffmpeg("-i in.mp4 -c copy -hls_time 0.4 in.m3u8")
        self.assert_near(self.frames("in.m3u8"), counting(20), 2)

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

    def test_a_trimmed_mp4_keeps_its_last_frames(self):
        clip = counting(150)
        self.make("whole.mp4", clip, "-c:v libx264 -qp 1 -pix_fmt yuv420p -g 50 -sc_threshold 0")
        for first, how in [(40, ""), (125, ""), (140, "-movflags faststart"), (99, "-f mov")]:
            with self.subTest(first):
                self.ffmpeg(f"-ss {first / 25} -i whole.mp4 -c copy {how} in.mp4")
                self.assert_gives("in.mp4", clip[first:], tolerance=2)

    def test_a_cut_within_a_frame_keeps_the_rate(self):
        self.make("whole.mp4", counting(25), f"{H264} -pix_fmt yuv420p")
        self.ffmpeg("-ss 0.5 -i whole.mp4 -c copy in.mp4")
        self.convert("in.mp4", "out.webm")
        webm = self.get("out.webm")
        self.assertIn(
            bytes.fromhex("23e38384") + struct.pack(">I", 40_000_000), webm
        )  # A frame's ns.

    def test_a_raw_mpeg_stream_is_not_taken_for_a_picture(self):
        for name in ["in.m1v", "in.m2v", "in.m4v"]:
            with self.subTest(name):
                how = "-q:v 1" + (" -f m4v" if name == "in.m4v" else "")
                self.make(name, noise(5, 96, 160), how)
                self.assert_gives(name, self.played(name), tolerance=3)

    def test_damage_that_ends_a_video_early_is_told(self):
        for name, codec in [("in.flv", H264), ("in.avi", "-c:v mjpeg")]:
            data = self.get(
                self.make(name, noise(200, 48, 64), f"{codec} -pix_fmt yuv420p -strict -1")
            )
            self.assertNotIn(b"warning", self.convert(name, "-").stderr)
            self.put(name, data[:20_000] + bytes(10_000) + data[30_000:])
        self.assertRegex(self.convert("in.flv", "-").stderr, rb"warning: the video ends after \d%")
        error = r"cannot convert standard input: it is damaged, within the first \d+ .*"
        self.assert_refused(error, "-", "-", input=self.get("in.avi"))

    def test_a_large_mp4_with_its_index_at_the_end_comes_through_a_pipe(self):
        clip = noise(12, 1000, 1000)
        self.make("in.mov", clip, "-c:v png -compression_level 0")
        self.assert_gives("in.mov", clip)

    def test_a_truncated_video_is_an_error(self):
        self.put("out.mp4", b"kept")
        for name, how, advice in [
            ("index-last.mp4", "", ""),
            (
                "index-first.mp4",
                "-movflags faststart",
                r"; --frames \d+ converts what comes before",
            ),
            ("in.mkv", "", ".*"),
            ("in.avi", "", ".*"),
        ]:
            with self.subTest(name):
                data = self.get(
                    self.make(name, noise(30, 48, 64), f"{H264} -pix_fmt yuv420p {how}")
                )
                self.put(name, data[: len(data) // 2])
                error = rf"cannot convert {name}: it is truncated, to \d+ of its \d+ bytes{advice}"
                self.assert_refused(error, name, "out.mp4")
        self.assertEqual(len(self.frames("--frames=5", "index-first.mp4")), 5)

    def test_what_cannot_be_decoded_is_named(self):
        self.ffmpeg(f"{SOUND} sound.m4a sound.mp3 sound.wav")
        self.make("mono.mp4", CLIP, f"{H265} -pix_fmt gray12le")
        self.make("png.mov", CLIP, "-c:v png -pix_fmt rgb48be")
        # GStreamer 1.26 has no type finder for NUT.
        nut = ".* NUT .*" if installed("avtype_nut") else ".*determine type of stream"
        for name, cause in {
            "sound.m4a": "it holds no picture or video",
            "sound.mp3": "it holds no picture or video",
            "sound.wav": "it holds no picture or video",
            self.make("in.nut", CLIP, "-c:v rawvideo"): nut,
            self.make(
                "short.mp4", CLIP, "-f lavfi -i sine=d=2 -pix_fmt yuv420p"
            ): ".* under a fifth .*",
            "mono.mp4": "the decoder cannot give its 12-bit mono H.265.*",
            "png.mov": "pngdec garbles .*",
            self.put("empty", b""): "it is empty",
            self.put("zeros", bytes(5000)): "it is damaged or of an unknown format: .*",
            self.put("text", b"This is no picture.\n" * 20): ".*text file.*",
            self.put("noise", noise(9999).tobytes()): ".+",
        }.items():
            with self.subTest(name):
                self.assert_refused(f"cannot convert {name}: {cause}", name, "out.mp4")

    def test_a_frame_that_videoconvert_cannot_read_is_not_written(self):
        self.make("in.avi", CLIP, "-c:v rawvideo -pix_fmt pal8")
        self.assert_refused(".*: its frames are not laid out as .*", "in.avi", "out.png")

    def test_a_missing_decoder_is_named_with_its_package(self):
        decoders = ["avdec_h264", "openh264dec", "nvh264dec", "nvh264sldec", "vah264dec"]
        env = os.environ | {"GST_PLUGIN_FEATURE_RANK": ",".join(f"{name}:0" for name in decoders)}
        for name, sound in [("silent.mp4", ""), ("sound.mp4", SOUND)]:
            with self.subTest(name):
                self.make(name, CLIP, f"{sound} {H264} -pix_fmt yuv420p")
                error = "cannot convert .*: no decoder for .*H.264.*: install gstreamer1.0-libav"
                self.assert_refused(error, name, "out.png", env=env)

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
