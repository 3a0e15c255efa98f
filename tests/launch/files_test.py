"""How the scripts in pipelines/ treat the user's files: odd names, bad inputs and old outputs."""

import os
import re
import signal
import subprocess
import threading
import unittest

from examples import RED_AS_GRAY, SMALL, ExampleTestCase
from support import FILE_AS_CAMERA, PIPELINES, SLOWLY, TIME_LIMIT, bt601

NAMES = [
    'it\'s "a" vidéo ! $HOME *',
    "-v",
    "a=b,c;d(e)\\f%d",
    " two\nlines ",
    "NULL",
    os.fsdecode("Latin-1 é".encode("latin-1")),
]
RED_FRAME = bytes([RED_AS_GRAY]) * 64 * 48
WRITERS = [("picture.sh", "out.png"), ("video-file.sh", "out.webm")]
# Root can read and write anything, unless it gives up these capabilities.
WITHOUT_PRIVILEGE = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (
    os.getuid() == 0
)


class FilesTest(ExampleTestCase):
    def run_script(self, name, *arguments, env=None, prefix=()):
        command = [*prefix, *TIME_LIMIT, PIPELINES / name, *arguments]
        return subprocess.run(command, cwd=self.folder, env=env, capture_output=True, check=False)

    def printed_by(self, name, *arguments, **options):
        run = self.run_script(name, *arguments, **options)
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout

    def files(self):
        return {
            path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in self.folder.iterdir()
        }

    def assert_refused(self, error, name, *arguments, **options):
        before = self.files()
        run = self.run_script(name, *arguments, **options)
        self.assertEqual(run.returncode, 1)
        self.assertRegex(run.stderr.decode(), rf"\A{re.escape(name)}: {error}\n\Z")
        self.assertEqual(self.files(), before)

    def test_odd_names_work_in_every_script(self):
        camera = self.wrapped_launcher(FILE_AS_CAMERA) | {"SENSOR": "width=4 height=1 format=rgb"}
        for name, locale in [(name, "C.UTF-8") for name in NAMES] + [(NAMES[0], "C")]:
            env = os.environ | {"LC_ALL": locale}
            with self.subTest(name=name, locale=locale):
                self.make_rgb_video(name)
                picked = self.printed_by("pick-element.sh", "filesrc", f"location={name}", env=env)
                self.assertEqual(picked, b"cudargbtogray\n")
                self.printed_by("picture.sh", name, name + ".png", env=env)
                self.assertEqual(self.decode(name + ".png", "GRAY8"), RED_FRAME)
                self.printed_by("video-file.sh", name, name + ".webm", env=env)
                self.assert_near(self.decode(name + ".webm", "RGB"), 5 * 64 * 48 * 3, RED_AS_GRAY)
                self.printed_by("test-pattern.sh", name, env=env)
                self.assertEqual(len(self.decode(name, "GRAY8")), 1280 * 720)
                self.make_qr_code(name, "found")
                self.assertEqual(self.printed_by("qr-code.sh", name, env=env), b"found\n")
                (self.folder / name).write_bytes(b"twelve bytes")
                self.printed_by("camera.sh", name, env=camera | {"LC_ALL": locale})
                self.assertEqual((self.folder / "screen").read_bytes(), bt601(b"twelve bytes"))

    def test_the_input_may_be_a_pipe_with_an_odd_name(self):
        self.make_qr_code("code", "piped")
        pipe = self.folder / NAMES[0]
        os.mkfifo(pipe)
        picture = (self.folder / "code").read_bytes()
        threading.Thread(target=pipe.write_bytes, args=[picture], daemon=True).start()
        self.assertEqual(self.printed_by("qr-code.sh", NAMES[0]), b"piped\n")

    def test_a_bad_input_is_one_line_and_changes_no_file(self):
        (self.folder / "folder").mkdir()
        (self.folder / "empty").touch()
        (self.folder / "text").write_text("This is no picture.\n" * 20)
        (self.folder / "broken").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(200))
        for script, *output in [*WRITERS, ["qr-code.sh"], ["camera.sh"]]:
            for name in output:
                (self.folder / name).write_text("kept")
            errors = {"missing": "read missing: no such file", "folder": "read folder: .*directory"}
            if script != "camera.sh":
                errors |= {
                    name: f"(convert|scan) {name}: .+" for name in ["empty", "text", "broken"]
                }
            for name, error in errors.items():
                with self.subTest(script=script, input=name):
                    self.assert_refused(f"cannot {error}", script, name, *output)

    def test_files_without_permission_are_one_line(self):
        self.make_rgb_video("in")
        (self.folder / "secret").touch(0o000)
        if subprocess.call([*WITHOUT_PRIVILEGE, "test", "!", "-r", self.folder / "secret"]) != 0:
            self.skipTest("this user cannot be denied a file")
        for script, output in WRITERS:
            (self.folder / output).touch(0o444)
            for source, error in [("secret", "read secret"), ("in", f"write {output}")]:
                with self.subTest(script=script, input=source):
                    error = f"cannot {error}: permission denied"
                    self.assert_refused(error, script, source, output, prefix=WITHOUT_PRIVILEGE)

    def test_a_bad_output_is_one_line(self):
        self.make_rgb_video("in")
        for script, output in WRITERS:
            self.assert_refused("cannot write .*: no such directory", script, "in", "no/" + output)
            (self.folder / output).mkdir()
            self.assert_refused("cannot write .*: it is a directory", script, "in", output)

    def test_a_run_that_fails_halfway_keeps_the_output(self):
        self.make_rgb_video("in")
        (self.folder / "out.webm").write_text("kept")
        env = self.wrapped_launcher(SLOWLY.replace("sleep-time=50000", "error-after=4"))
        self.assert_refused("cannot convert in: .+", "video-file.sh", "in", "out.webm", env=env)

    def test_a_missing_plugin_is_one_line_and_keeps_the_output(self):
        (self.folder / "out.png").write_text("kept")
        env = self.wrapped_launcher("""$(echo "$@" | sed s/cudargbtogray/absent/)""")
        error = 'cannot convert the pattern: no element "absent"'
        self.assert_refused(error, "test-pattern.sh", "out.png", env=env)

    def test_an_output_keeps_its_mode_and_its_link(self):
        self.make_rgb_video("in")
        (self.folder / "real").touch(0o640)
        (self.folder / "link.PNG").symlink_to("real")
        self.printed_by("picture.sh", "in", "link.PNG")
        self.assertTrue((self.folder / "link.PNG").is_symlink())
        self.assertEqual((self.folder / "real").stat().st_mode & 0o777, 0o640)
        self.assertEqual(self.decode("real", "GRAY8"), RED_FRAME)

    def test_the_output_may_be_the_input(self):
        self.launch(
            f"videotestsrc pattern=red num-buffers=1 ! {SMALL} ! pngenc ! filesink location=a.png"
        )
        self.printed_by("picture.sh", "a.png", "a.png")
        self.assertEqual(self.decode("a.png", "GRAY8"), RED_FRAME)

    def signal_a_long_video(self, number):
        """Signals the whole group, as a terminal does. Returns the script's exit status."""
        self.make_rgb_video("in", frames=2000)
        (self.folder / "out.webm").write_text("kept")
        command = [PIPELINES / "video-file.sh", "in", "out.webm"]
        options = {"cwd": self.folder, "env": self.wrapped_launcher(SLOWLY), "process_group": 0}
        with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
            next(line for line in process.stdout if line.startswith(b"progressreport"))
            os.killpg(process.pid, number)
            process.communicate(timeout=60)
        self.assertEqual(list(self.folder.glob(".*")), [])
        return process.returncode

    def test_ctrl_c_leaves_a_shorter_video_that_plays(self):
        self.assertEqual(self.signal_a_long_video(signal.SIGINT), 0)
        self.assertIn(len(self.decode("out.webm", "GRAY8")) / len(RED_FRAME), range(1, 2000))

    def test_a_killed_run_keeps_the_output(self):
        self.assertEqual(self.signal_a_long_video(signal.SIGTERM), -signal.SIGTERM)
        self.assertEqual((self.folder / "out.webm").read_text(), "kept")


if __name__ == "__main__":
    unittest.main(verbosity=2)
