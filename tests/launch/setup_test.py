"""How the scripts find nvcc and install packages, on made-up machines."""

import shutil
import subprocess
import unittest

from support import ROOT, FolderTestCase

TOOLS = ["bash", "cut", "dirname", "env", "grep", "sed"]
ESSENTIALS = ["c++", "meson", "ninja", "pkg-config", "gst-launch-1.0", "gst-inspect-1.0"]


class MachineTestCase(FolderTestCase):
    def setUp(self):
        super().setUp()
        self.bin = self.folder / "bin"
        self.bin.mkdir()
        for tool in TOOLS:
            (self.bin / tool).symlink_to(shutil.which(tool))

    def run_here(self, *command, **variables):
        env = {"PATH": str(self.bin)} | variables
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
        expected = [
            f"Installing {names}, with {sudo}apt-get",
            f"{sudo}apt-get update -qq",
            f"{sudo}apt-get install -y -qq --no-install-recommends {names}",
            "done",
        ]
        self.assertEqual(self.install(packages).stdout.splitlines(), expected)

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


if __name__ == "__main__":
    unittest.main(verbosity=2)
