"""What the command makes of a video that is cut or damaged. tests/python tries more places."""

import re
import unittest

import numpy as np
from harness import H264, CommandTestCase, counting, noise

CLIP = noise(40, 48, 64)
IN_GROUPS = f"{H264} -pix_fmt yuv420p -g 10"


class DamageTest(CommandTestCase):
    def kept(self, name, cause, *options):
        """The raw frames of the partial file."""
        self.put("out.raw", b"kept")
        run = self.run_command(*options, name, "out.raw")
        self.assertEqual((run.returncode, self.get("out.raw")), (1, b"kept"))
        line = rf"cudagray: cannot convert {name}: {cause}.*; kept \d+ frames .* in (\S+)\n"
        partial = re.fullmatch(line, run.stderr.decode())[1]
        return np.frombuffer(self.get(partial), np.uint8).reshape(-1, *CLIP.shape[1:])

    def test_a_cut_video_gives_its_whole_frames_and_fails(self):
        for name, how in {"in.mp4": "-movflags faststart", "in.mkv": "", "in.avi": ""}.items():
            with self.subTest(name):
                data = self.get(self.make(name, CLIP, f"{IN_GROUPS} {how}"))
                whole = self.frames(name)
                self.put(name, data[: len(data) // 2])
                kept = self.kept(name, "it is truncated")
                self.assertGreater(len(kept), 15)
                self.assert_near(kept, whole[: len(kept)])
                self.assert_near(self.frames(f"--frames={len(kept)}", name), kept)
                run = self.convert("--keep-going", name, "-")
                self.assertEqual(run.stdout, kept.tobytes())
                self.assertRegex(run.stderr, rb"\Acudagray: warning: it is truncated")

    def test_a_video_that_is_cut_before_its_first_frame_fails_at_once(self):
        for name, how in {"last.mp4": "", "first.mp4": "-movflags faststart", "in.mkv": ""}.items():
            with self.subTest(name):
                self.put(name, self.get(self.make(name, CLIP, f"{IN_GROUPS} {how}"))[:2000])
                self.assert_refused(
                    ".*: it is truncated.*", "--timeout=0", "--keep-going", name, "-"
                )

    def test_odd_files_that_are_whole_are_no_damage(self):
        clip = counting(30)
        for name, how in {
            "long-comment.flv": f"-metadata comment={'x' * 2000}",
            "slow.flv": "-vf setpts=3*N/TB -r 1/3",
            "indexed-fragments.mp4": "-movflags dash+global_sidx",
        }.items():
            with self.subTest(name):
                self.assert_gives(self.make(name, clip, f"{IN_GROUPS} {how}"), clip, tolerance=2)

    def test_joined_files_give_every_frame_or_an_error(self):
        clip = counting(20)
        for name, first, second in [
            ("in.ts", IN_GROUPS, f"{IN_GROUPS} -output_ts_offset 100"),
            ("in.mp4", *[f"{IN_GROUPS} -movflags frag_keyframe+empty_moov+default_base_moof"] * 2),
        ]:
            with self.subTest(name):
                parts = [self.get(self.make(name, clip, how)) for how in [first, second]]
                self.assert_gives(
                    self.put(name, b"".join(parts)), np.tile(clip, (2, 1, 1)), tolerance=3
                )
        self.put("in.ogv", self.get(self.make("in.ogv", clip, "-c:v libtheora")) * 2)
        self.assertEqual(len(self.frames("--keep-going", "in.ogv")), 2 * len(clip))
        self.put("in.flv", self.get(self.make("in.flv", CLIP, IN_GROUPS)) * 2)
        self.assertGreaterEqual(len(self.kept("in.flv", "it is .*damaged")), len(CLIP))

    def test_what_a_demuxer_steps_over_is_damage_only_if_frames_follow(self):
        for name in ["in.mkv", "in.mp4"]:
            with self.subTest(name):
                data = self.get(self.make(name, CLIP, IN_GROUPS))
                whole = self.frames(name)
                self.assert_gives(self.put(name, data + bytes(9999)), whole)
                self.put(name, data * 3)
                kept = self.kept(name, "it (?:is damaged|holds several MP4s)")
                self.assert_near(kept[: len(whole)], whole)

    def test_joined_mp4s_fail_in_a_pipe_too(self):
        for how in ["", "-movflags faststart", "-f lavfi -i sine=d=3 -f mov"]:
            with self.subTest(how):
                data = self.get(self.make("in.mp4", counting(20), f"{how} {IN_GROUPS}"))
                run = self.run_command("-", "-", input=data * 2)
                self.assertRegex(run.stderr, rb"\Acudagray: cannot .*: it holds several MP4s")
                self.assertEqual(run.returncode, 1)
                self.assertEqual(run.stdout, self.frames("in.mp4").tobytes())

    def test_a_hole_between_the_frames_of_a_streamed_webm_is_damage(self):
        data = self.get(self.make("in.webm", CLIP, "-c:v libvpx -g 10 -live 1"))
        # With a muxer that cannot go back, clusters state no length.
        data = re.sub(rb"(\x1f\x43\xb6\x75)[\x40-\x7f].", b"\\1\x7f\xff", data, flags=re.DOTALL)
        whole = self.frames(self.put("in.webm", data))
        self.assertEqual(len(whole), len(CLIP))
        for at in range(len(data) // 8, len(data) // 2, len(data) // 40):
            with self.subTest(at):
                self.put("in.webm", data[:at] + data[at + len(data) // 10 :])
                self.assert_near(self.kept("in.webm", "it is .*damaged")[0], whole[0])

    def test_an_flv_that_lacks_its_last_few_frames_is_cut(self):
        data = self.get(self.make("in.flv", CLIP, f"{IN_GROUPS} -flvflags no_sequence_end"))
        for _ in range(4):  # Each tag is followed by its size.
            data = data[: -4 - int.from_bytes(data[-4:], "big")]
        self.assertEqual(len(self.kept(self.put("in.flv", data), "it is truncated")), len(CLIP) - 4)

    def test_the_fragments_behind_a_damaged_one_are_given(self):
        how = f"{IN_GROUPS} -movflags frag_keyframe+empty_moov"
        data = self.get(self.make("in.mp4", CLIP, how))
        whole = self.frames("in.mp4")
        second = [match.start() for match in re.finditer(b"moof", data)][1] - 4
        self.put("in.mp4", data[:second] + bytes(999) + data[second + 999 :])
        self.assert_near(self.kept("in.mp4", "it is .*damaged"), np.delete(whole, range(10, 20), 0))
        table = data.index(b"trun", second) + 24
        for rest in [b"", bytes(999) + data[table + 999 :]]:
            self.put("in.mp4", data[:table] + rest)
            self.assert_near(self.kept("in.mp4", "it is .*damaged")[:10], whole[:10])

    def test_av1_goes_on_behind_a_hole(self):
        how = "-c:v libaom-av1 -cpu-used 8 -usage realtime -pix_fmt yuv420p -g 10"
        data = self.get(self.make("in.mp4", CLIP, how))
        whole = self.frames("in.mp4")
        for at in range(len(data) // 8, len(data) // 2, len(data) // 16):
            with self.subTest(at):
                self.put(
                    "in.mp4", data[:at] + bytes(len(data) // 20) + data[at + len(data) // 20 :]
                )
                self.assert_near(self.kept("in.mp4", "it is damaged")[-10:], whole[-10:])

    def test_a_spoiled_frame_counts_only_if_it_is_asked_for(self):
        data = self.get(self.make("in.mp4", CLIP, IN_GROUPS))
        middle = len(data) * 51 // 100
        self.put("in.mp4", data[:middle] + bytes(300) + data[middle + 300 :])
        self.assertEqual(len(self.frames("--frames=19", "in.mp4")), 19)
        self.assertEqual(len(self.kept("in.mp4", "it is damaged near frame 20", "--frames=22")), 22)


if __name__ == "__main__":
    unittest.main(verbosity=2)
