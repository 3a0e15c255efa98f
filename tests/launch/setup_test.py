"""How the scripts and the build find the toolkit and install packages, on made-up machines."""

import json
import os
import shutil
import subprocess
import unittest

from support import ROOT, FolderTestCase

TOOLS = ["bash", "cat", "cut", "dirname", "env", "grep", "mktemp", "sed"]
ESSENTIALS = ["c++", "meson", "ninja", "pkg-config", "gst-launch-1.0", "gst-inspect-1.0"]


class MachineTestCase(FolderTestCase):
    def setUp(self):
        super().setUp()
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        for tool in TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))

    def run_here(self, *command, **variables):
        env = {"PATH": str(self.bin), "TMPDIR": str(self.folder)} | variables
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


class PackagesTest(MachineTestCase):
    def setUp(self):
        super().setUp()
        for tool in ESSENTIALS:
            self.write_script(f"bin/{tool}", "true")

    def debian(self, user, sudo):
        self.write_script("bin/id", f"echo {user}")
        self.write_script("bin/apt-get", 'echo "apt-get $*"')
        self.write_script("bin/dpkg-query", '[ "$4" = shellcheck ] && echo installed')
        if sudo:
            self.write_script("bin/sudo", 'printf "sudo "; exec "$@"')

    def install(self, packages):
        script = f'set -euo pipefail; source "$1"; install_packages {packages}; echo done'
        return self.run_here("bash", "-c", script, "demo", ROOT / "scripts" / "setup.sh")

    def assert_installs(self, packages, names, sudo):
        run = self.install(packages)
        [log] = self.folder.glob("*.log")
        said = f"Installing {names}, with {sudo}apt-get. Its output is in {log}\ndone\n"
        self.assertEqual((run.stdout, run.stderr), (said, ""))
        expected = [
            f"{sudo}apt-get update -qq",
            f"{sudo}apt-get install -y -qq --no-install-recommends {names}",
        ]
        self.assertEqual(log.read_text().splitlines(), expected)

    def test_a_failure_shows_the_log(self):
        self.debian(user=0, sudo=False)
        for step in ["update", "install"]:
            self.write_script("bin/apt-get", f'[ "$1" != {step} ] || {{ echo "E: $1"; exit 100; }}')
            run = self.install("git")
            self.assertEqual(
                (run.returncode, run.stderr), (1, f"E: {step}\ndemo: apt-get failed\n")
            )

    def test_nothing_missing_needs_no_sudo(self):
        self.debian(user=1000, sudo=True)
        self.assertEqual(self.install("shellcheck").stdout, "done\n")

    def test_a_user_installs_what_is_missing_with_sudo(self):
        self.debian(user=1000, sudo=True)
        (self.bin / "meson").unlink()
        self.assert_installs("shellcheck git git", "meson git", "sudo ")

    def test_root_uses_no_sudo(self):
        self.debian(user=0, sudo=True)
        self.assert_installs("git", "git", "")

    def test_without_sudo_the_command_is_printed(self):
        self.debian(user=1000, sudo=False)
        run = self.install("git")
        self.assertEqual((run.returncode, run.stdout), (1, ""))
        self.assertEqual(run.stderr, "demo: no sudo here; as root, run: apt-get install git\n")

    def test_other_distributions_are_told_what_is_missing(self):
        self.assertEqual(self.install("gstreamer1.0-libav").stdout, "done\n")

        self.write_script("bin/gst-inspect-1.0", '[ "$2" != avdec_h264 ]')
        listed = self.install("gstreamer1.0-libav gstreamer1.0-plugins-good").stdout.splitlines()
        self.assertEqual(listed[1:], ["  gst-libav (Debian's gstreamer1.0-libav)", "done"])

        (self.bin / "ninja").unlink()
        run = self.install("")
        self.assertEqual(run.stdout.splitlines()[1:], ["  Ninja (Debian's ninja-build)"])
        self.assertEqual((run.returncode, run.stderr), (1, "demo: cannot go on without Ninja\n"))


class NvccTest(MachineTestCase):
    def nvcc(self, folder, version):
        banner = f"Cuda compilation tools, release {version}, V{version}.1"
        return self.write_script(f"{folder}/bin/nvcc", f"echo {banner}")

    def found(self, **variables):
        return self.run_here(ROOT / "scripts" / "find-nvcc", **variables).stdout.strip()

    def test_each_place_is_searched_in_its_turn(self):
        variables = {}
        for name in ["CONDA_PREFIX", "CUDA_PATH", "CUDA_HOME", "PATH", "CUDACXX"]:
            with self.subTest(name):
                nvcc = self.nvcc("." if name == "PATH" else f"a {name}", "12.0")
                if name != "PATH":
                    variables[name] = nvcc if name == "CUDACXX" else nvcc.parents[1]
                self.assertEqual(self.found(**variables), str(nvcc))

    def test_an_old_nvcc_does_not_hide_a_new_one(self):
        self.nvcc(".", "11.8")
        new = self.nvcc("new", "13.0")
        self.assertEqual(self.found(CUDACXX="absent", CUDA_HOME=new.parents[1]), str(new))

    def test_a_build_for_this_machine_has_the_gpus_that_nvcc_knows(self):
        for tool in ["paste", "sort", "tr"]:
            (self.bin / tool).symlink_to(shutil.which(tool))
        answers = '[ "$1" = --version ] && echo "release 13.0" || printf "sm_%s\\n" 75 86 90'
        self.write_script("bin/nvcc", answers)
        script = ["bash", "-c", 'set -euo pipefail; source "$1"; own_architectures', "demo"]
        for gpus, expected in {
            "": "75",
            "9.0 8.6 9.0": "86,90",
            "12.1": "75",
            "6.1 9.0": "90",
        }.items():
            self.write_script("bin/nvidia-smi", f'printf "%s\\n" {gpus}' if gpus else "exit 9")
            run = self.run_here(*script, ROOT / "scripts/setup.sh")
            self.assertEqual((run.stdout, run.stderr), (expected + "\n", ""), gpus)


class ToolkitTest(FolderTestCase):
    """Configures, with a toolkit that is laid out as conda's and compiles nothing."""

    def configure(self, family, target, *options):
        toolkit = self.folder / target
        answers = '[ "$1" = --version ] && echo "release 13.0, V13.0.1" || echo sm_75 sm_90 sm_121'
        nvcc = self.write_script(f"{target}/bin/nvcc", answers)
        self.write_script(f"{target}/targets/{target}/include/cuda_runtime_api.h", "")
        library = toolkit / "targets" / target / "lib" / "libcudart_static.a"
        library.parent.mkdir(exist_ok=True)
        library.write_text("!<arch>\n")
        machine = self.folder / "machine.ini"
        machine.write_text(
            "[binaries]\ncpp = 'c++'\nar = 'ar'\npkgconfig = 'pkg-config'\n[host_machine]\n"
            f"system = 'linux'\ncpu_family = '{family}'\ncpu = '{family}'\nendian = 'little'\n"
        )
        self.build = self.folder / "build"
        shutil.rmtree(self.build, ignore_errors=True)
        command = ["meson", "setup", f"--cross-file={machine}", "-Dtests=disabled", *options]
        env = os.environ | {"CUDACXX": str(nvcc)}
        return subprocess.run(
            [*command, self.build, ROOT], env=env, capture_output=True, text=True, check=False
        )

    def test_each_target_is_found(self):
        for family, target in [
            ("x86_64", "x86_64-linux"),
            ("aarch64", "aarch64-linux"),
            ("aarch64", "sbsa-linux"),
        ]:
            with self.subTest(target):
                run = self.configure(family, target)
                self.assertEqual(run.returncode, 0, run.stdout)
                rules = (self.build / "build.ninja").read_text()
                self.assertTrue(f"targets/{target}/include" in rules)
                self.assertTrue(f"targets/{target}/lib/libcudart_static.a" in rules)

    def test_architectures(self):
        for option, expected in [
            ("", ["sm_75", "sm_90", "compute_75"]),
            ("90,121", ["sm_90", "sm_121", "compute_90", "compute_121"]),
        ]:
            with self.subTest(option):
                self.configure("x86_64", "x86_64-linux", f"-Dcuda-architectures={option}")
                targets = json.loads((self.build / "meson-info/intro-targets.json").read_text())
                [kernel] = [target for target in targets if target["name"] == "kernel"]
                command = kernel["target_sources"][0]["compiler"]
                codes = [word.split(",code=")[1] for word in command if ",code=" in word]
                self.assertEqual(codes, expected)
        run = self.configure("x86_64", "x86_64-linux", "-Dcuda-architectures=61")
        self.assertIn('has "61", but nvcc 13.0 takes only: 75, 90, 121', run.stdout)


if __name__ == "__main__":
    unittest.main(verbosity=2)
