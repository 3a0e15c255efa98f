"""Runs the Ray Data example on clusters that lack cudagray. Usage: ray_test.py WHEEL [TEST...]

It needs PyPI and the ffmpeg command, and runs outside meson.
"""

import contextlib
import fcntl
import json
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from support import NAMES, PIPELINES, ROOT, FolderTestCase

WHEEL = Path()
TIMEOUT = 400  # Seconds, which only a hang takes.
ODD = ["it's more/" + name for name in [NAMES[0], NAMES[2], NAMES[3], NAMES[5]]]

# `ray start` joins no cluster on loopback.
NODE = """
import os, pathlib, signal, sys
from ray._private.node import Node
from ray._private.parameter import RayParams
name, cpus, gpus, folder = sys.argv[1:]
head = os.environ.get("RAY_ADDRESS")
params = RayParams(
    node_ip_address="127.0.0.1", gcs_address=head, num_cpus=int(cpus), num_gpus=int(gpus),
    object_store_memory=200_000_000, include_dashboard=False, no_monitor=True, temp_dir=folder,
    min_worker_port=0, max_worker_port=0, dashboard_agent_listen_port=0,
)
node = Node(params, head=not head)
pathlib.Path(name + ".new").write_text(node.gcs_address)
os.rename(name + ".new", name + ".address")
signal.pause()
"""

# Every Python of a node imports this. It notes what actors do, and holds them where a test says.
SPY = """
import json, os, pathlib, sys, time
node, folder = os.environ.get("SPY_NODE"), pathlib.Path(os.environ.get("SPY_FOLDER", ""))

def note(kind, name, **more):
    with open(folder / "notes", "a") as notes:
        print(json.dumps(dict(kind=kind, name=name, node=node, pid=os.getpid(), **more)), file=notes)

def hold(name):
    while (folder / name).exists():
        time.sleep(0.05)

has_written = False

def hook(event, arguments):
    global has_written
    if event == "os.rename" and str(arguments[1]).endswith(".parquet"):
        if has_written and (folder / ("hold-" + node)).exists():
            note("held", os.path.basename(arguments[1]))
            hold("hold-" + node)
        has_written = True
        note("wrote", os.path.basename(arguments[1]))
    elif event == "open" and "/_work/" in str(arguments[0]) and arguments[1] == "r":
        import ray
        shares = ray.get_runtime_context().get_assigned_resources()
        gpu = os.environ.get("CUDA_VISIBLE_DEVICES")
        note("loaded", os.path.basename(arguments[0]), gpu=gpu, share=shares.get("GPU", 0))
        hold("hold-loading")

if node:
    sys.addaudithook(hook)
"""

MAKES_VIDEO = """
import json, media, numpy, os, pathlib, reference, sys
for name, count, whole in json.loads(sys.argv[1]):
    made = "made" + (pathlib.Path(name).suffix or ".mp4")
    gray = media.write_video(made, count, codec=media.ORDINARY + " -g 16" if whole else media.EXACT + " -g 8")
    os.renames(made, "videos/" + name)
    numpy.save("expected/" + os.fsencode(name).hex(), reference.scale(gray, (50, 31)))
"""

# Prints each video's frame numbers, with any repeats, once it has checked every row.
CHECKS_ROWS = """
import json, numpy, pathlib, pyarrow.parquet, ray.data
expected = {
    bytes.fromhex(file.stem).decode(errors="backslashreplace"): numpy.load(file)
    for file in pathlib.Path("expected").iterdir()
}
table = pyarrow.parquet.read_table("gray")
assert table.column_names == ["video", "number", "timestamp", "gray"], table.schema
assert list(map(str, table.schema.types[:3])) == ["string", "int64", "double"], table.schema
numbers = {}
for row in table.to_pylist():
    name, number = row["video"], row["number"]
    assert abs(row["timestamp"] - number / 25) < 1e-6, (name, number)
    assert row["gray"].dtype == "u1" and numpy.array_equal(row["gray"], expected[name][number])
    numbers.setdefault(name, []).append(number)
print(json.dumps({name: sorted(numbers[name]) for name in numbers}))
"""


def end_session(leader):
    """Kills a process of ours and all that it started, of which some lead their own groups."""
    has_more = True
    while has_more:
        has_more = False
        for status in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                state, _, _, session, *_ = status.read_bytes().rpartition(b")")[2].split()
                if int(session) == leader.pid and state != b"Z":
                    has_more = True
                    os.kill(int(status.parent.name), signal.SIGKILL)
    leader.wait()


class RayTest(FolderTestCase):
    @classmethod
    def setUpClass(cls):
        venv = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.python = venv / "bin/python"
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        pip = [cls.python, "-m", "pip", "--disable-pip-version-check", "--quiet"]
        # An older Ray may put the driver on any node of its machine, and so on the one to be killed.
        subprocess.run([*pip, "install", "--no-compile", "ray[data]>=2.61,<3"], check=True)
        [packages] = venv.glob("lib/*/site-packages")
        (packages / "spy.py").write_text(SPY)
        (packages / "spy.pth").write_text("import spy\n")

    def setUp(self):
        super().setUp()
        # Even with its statistics off, Ray asks cloud providers' addresses where it is running.
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        # Ray's sockets lie here, so the path must be short.
        self.ray_folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/tmp")))
        self.env = {
            "CUDA_VISIBLE_DEVICES": "GPU-absent",
            "CUDAGRAY_VERBOSE": "1",
            "HOME": str(self.folder),
            "PATH": os.environ["PATH"],
            "http_proxy": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "no_proxy": "localhost,127.0.0.1",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Keeps Ray to loopback, on Linux too.
            "RAY_TMPDIR": str(self.ray_folder),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_memory_monitor_refresh_ms": "0",
            "RAY_raylet_start_wait_time_s": str(TIMEOUT),
            "SPY_FOLDER": str(self.folder),
        }
        self.videos, self.output = self.folder / "videos", self.folder / "gray"
        (self.folder / "expected").mkdir()
        self.frames = {}

    def start(self, name, *arguments, **env):
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(
                [self.python, *arguments],
                cwd=self.folder,
                env=self.env | env,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        process.log = Path(log.name)
        self.addCleanup(end_session, process)
        return process

    def finish(self, process, status=0):
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(TIMEOUT)
        log = process.log.read_text(errors="replace")
        self.assertEqual(process.returncode, status, log)
        return log

    def wait_for(self, condition, process):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            if process.poll() is not None or time.monotonic() > deadline:
                self.fail(process.log.read_text(errors="replace"))
            time.sleep(0.1)

    def start_node(self, name, cpus, gpus=0):
        arguments = [name, str(cpus), str(gpus), self.ray_folder / "ray"]
        node = self.start(name, "-c", NODE, *arguments, SPY_NODE=name)
        self.wait_for((address := self.folder / f"{name}.address").exists, node)
        self.env["RAY_ADDRESS"] = address.read_text()
        self.assertRegex(self.env["RAY_ADDRESS"], r"^127\.0\.0\.1:")
        return node

    def start_example(self, *options):
        (self.folder / "notes").write_text("")
        example = [PIPELINES / "ray_videos.py", "--size", "50", "31", "--wheel", WHEEL]
        return self.start("example", *example, *options, "videos", "gray")

    def notes(self, kind):
        lines = (self.folder / "notes").read_text().split("\n")[:-1]
        return [note for note in map(json.loads, lines) if note["kind"] == kind]

    def make_videos(self, counts, whole=True):
        """One that is not to stay whole has no B-frames, so that a cut leaves its first frames."""
        videos = json.dumps([(name, count, whole) for name, count in counts.items()])
        tests = str(ROOT / "tests/python")
        self.finish(self.start("make", "-c", MAKES_VIDEO, videos, PYTHONPATH=tests))
        for name, count in counts.items():
            self.frames[os.fsencode(name).decode(errors="backslashreplace")] = list(range(count))

    def frames_written(self):
        return json.loads(self.finish(self.start("check", "-c", CHECKS_ROWS)).splitlines()[-1])

    def files(self):
        statuses = {file.name: file.stat() for file in self.output.glob("*.parquet")}
        return {name: (status.st_ino, status.st_mtime_ns) for name, status in statuses.items()}

    def indexed(self):
        """How many frames each index that a worker has made holds."""
        logs = self.ray_folder.glob("ray/session_latest/logs/worker-*.err")
        lines = [line.split() for log in logs for line in log.read_bytes().splitlines()]
        return sorted(int(line[2]) for line in lines if line[:2] == [b"[cudagray]", b"indexed"])

    def test_every_frame_is_there_once_after_a_lost_node_and_a_second_run(self):
        counts = {"long.mkv": 500, "a.mp4": 45, "b.mp4": 6, "same.mkv": 7}
        self.make_videos(counts)
        self.assertIn("No module named", self.finish(self.start("try", "-m", "cudagray"), 1))
        self.start_node("head", cpus=1)
        victim = self.start_node("victim", cpus=1)

        # Each node's actor publishes one file, and is held with its second as a draft.
        for name in ["hold-head", "hold-victim"]:
            (self.folder / name).touch()
        example = self.start_example("--frames", "30")
        self.wait_for(lambda: len(self.notes("held")) == 2, example)
        wrote = {note["node"]: note["name"] for note in self.notes("wrote")}
        self.assertCountEqual(wrote, ["head", "victim"])
        self.assertCountEqual(self.files(), wrote.values())
        [lost] = [note["name"] for note in self.notes("held") if note["node"] == "victim"]
        end_session(victim)
        midway = sum(map(len, self.frames_written().values()))  # A reader sees no draft.
        self.assertIn(midway, range(2, 2 * 30 + 1))
        (self.folder / "hold-head").unlink()
        self.finish(example)
        self.assertEqual(self.frames_written(), self.frames)
        self.assertIn((lost, "head"), [(n["name"], n["node"]) for n in self.notes("wrote")])
        self.assertEqual(len(self.files()), 17 + 2 + 1 + 1)
        self.assertCountEqual(os.listdir(self.output), [*self.files(), "_size-50x31"])
        self.assertEqual(self.indexed(), sorted(counts.values()))
        self.assertLess(len(self.notes("loaded")), len(self.notes("wrote")))

        # Two gaps, a changed video and a new one, with ranges of another length.
        for start in [60, 90, 480]:
            [file] = self.output.glob(f"*-{start:09}.parquet")
            file.unlink()
        before = self.files()
        self.make_videos({"a.mp4": 9, "new.mp4": 4})
        log = self.finish(self.start_example("--frames", "25"))
        self.assertIn(f"\n{60 + 20 + 9 + 4} frames are missing", log)
        self.assertEqual(self.frames_written(), self.frames)
        wrote = [note["name"] for note in self.notes("wrote")]
        starts = [int(Path(name).stem[-9:]) for name in wrote]
        self.assertCountEqual(starts, [60, 85, 110, 480, 0, 0])
        self.assertEqual(len(self.files().items() & before.items()), len(before) - 2)
        self.assertEqual(self.indexed(), sorted([*counts.values(), 500, 9, 4]))

        # Nothing is mixed with another size, another run or another program's files.
        before = self.files()
        self.assertIn("same --size", self.finish(self.start_example("--size", "31", "50"), 2))
        self.assertIn("as many cores", self.finish(self.start_example("--threads", "2"), 1))
        with (self.output / "_size-50x31").open("w") as marker:
            fcntl.flock(marker, fcntl.LOCK_EX)
            self.assertIn("another run", self.finish(self.start_example(), 2))
        self.assertEqual(self.files(), before)

    def test_bad_files_are_named_by_every_run_and_stop_no_other(self):
        self.make_videos(dict.fromkeys(ODD, 3))
        self.make_videos({"short.mkv": 4, "hole.mp4": 20}, whole=False)
        (self.videos / "notes.txt").write_text("These are no video.")
        os.truncate(short := self.videos / "short.mkv", short.stat().st_size * 7 // 8)
        with (hole := self.videos / "hole.mp4").open("r+b") as file:
            file.seek(hole.stat().st_size * 19 // 40)  # Amid frame 9.
            file.write(bytes(2000))
        self.frames |= {"short.mkv": [0, 1, 2], "hole.mp4": [*range(9), *range(16, 20)]}
        self.start_node("head", cpus=1)
        for files in [len(self.frames) + 1, 0]:
            log = self.finish(self.start_example(), 1)
            self.assertRegex(log, r"(?m)^cannot read '.*/notes\.txt': ")
            self.assertRegex(log, r"(?m)^cannot read '.*/short\.mkv': it is truncated")
            self.assertRegex(log, r"(?m)^cannot read '.*/hole\.mp4': frame 9")
            self.assertEqual(len(self.notes("wrote")), files)
        self.assertEqual(self.frames_written(), self.frames)

    def test_actors_share_a_gpu_and_ask_for_cuda(self):
        """The GPU is only declared, so the actors fail where they would begin to use it."""
        self.make_videos({"a.mp4": 12})
        self.start_node("head", cpus=3, gpus=1)
        (hold := self.folder / "hold-loading").touch()
        example = self.start_example("--frames", "1", "--actors-per-gpu", "2")
        self.wait_for(lambda: len(self.notes("loaded")) == 2, example)
        hold.unlink()
        self.assertRegex(self.finish(example, 1), r"(?m)^cannot read '.*/a\.mp4': .*(?i:cuda)")
        actors = {note["pid"]: (note["gpu"], note["share"]) for note in self.notes("loaded")}
        self.assertEqual(list(actors.values()), [("GPU-absent", 0.5)] * 2)
        self.assertEqual(self.files(), {})


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    WHEEL = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
