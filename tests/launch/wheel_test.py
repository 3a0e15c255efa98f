"""Uses the wheel of scripts/wheel where nothing else is, and where much else is.

Usage: wheel_test.py WHEEL DEBIAN_TAR PYTHON, where that Python has PyTorch and torchcodec.
"""

import re
import shutil
import sys
import unittest
import zipfile
from pathlib import Path

from new_user import NewUserTestCase
from support import ROOT

WHEEL, DEBIAN, PYTHON = (Path(argument).absolute() for argument in sys.argv[1:])
PYTEST = ["-B", "-m", "pytest", "-p", "no:cacheprovider", "-q", "-rs", "-m", "not gpu"]
FOR_TESTS = ["av", "opencv-python-headless", "pillow", "pytest", "tifffile"]
ARCHITECTURES = [52, 60, 61, 70, 75, 80, 86, 87, 89, 90, 100, 120]

WITH_NUMPY_ALONE = """
import ctypes, ctypes.util, importlib.metadata, pathlib, cudagray
assert not any(map(ctypes.util.find_library, ["avcodec", "gstreamer-1.0", "cudart", "jpeg"]))
assert {each.name for each in importlib.metadata.distributions()} == {"cudagray", "numpy", "pip"}
assert cudagray.read(b"P6 1 1 255 \\xff\\0\\0") == 76
[avcodec] = pathlib.Path(cudagray.__file__).parents[1].glob("cudagray.libs/libavcodec*")
for ask in [ctypes.CDLL(avcodec).avcodec_license, ctypes.CDLL(avcodec).avcodec_configuration]:
    ask.restype = ctypes.c_char_p
    print(ask().decode())
try:
    next(cudagray.frames(pipeline="videotestsrc"))
except cudagray.SourceError as error:
    print(error)
"""

# What the Python suites leave to the command's, and the wheel has other libraries for.
READS_ITS_OWN_WAY = """
import cudagray, http.server, numpy, os, ssl, subprocess, threading, pytest
from PIL import Image
def run(command):
    subprocess.run(command.split(), check=True, capture_output=True)
bars = numpy.repeat(numpy.array([[0, 60, 190, 255]] * 128, "u1"), 32, axis=1)
Image.fromarray(bars).convert("RGB").save("in.png")
Image.fromarray(numpy.dstack([0 * bars] * 3 + [255 - bars])).save("clear.png")
for command in [
    "heif-enc -q 100 in.png -o in.heic",
    "avifenc --lossless --speed 10 --grid 2x2 in.png in.avif",
    "ffmpeg -i clear.png -lossless 1 -pix_fmt yuva420p in.webm",
    "ffmpeg -i in.png -c:v prores in.mov",
]:
    run(command)
    gray = cudagray.read(command.split()[-1], n_threads=4)
    assert abs(gray.astype(int) - bars).max() <= 2, command

run("openssl req -x509 -newkey rsa -nodes -subj /CN=a -addext subjectAltName=IP:127.0.0.1 -keyout key -out pem")
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain("pem", "key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
os.environ["no_proxy"] = "*"
os.environ.pop("SSL_CERT_FILE", None)
url = f"https://127.0.0.1:{server.server_port}/in.png"
pytest.raises(cudagray.SourceError, cudagray.read, url).match("certificate")
os.environ["SSL_CERT_FILE"] = "pem"
assert (cudagray.read(url) == bars).all()
pytest.raises(cudagray.SourceError, cudagray.read, url.replace("127.0.0.1", "localhost")).match("hostname")
"""


class WheelTest(NewUserTestCase):
    def setUp(self):
        super().setUp()
        self.env.pop("PYTHONPATH", None)

    def test_its_size_tags_kernels_and_licences(self):
        self.assertLessEqual(WHEEL.stat().st_size, 40_000_000)
        self.assertTrue(WHEEL.name.endswith("-cp312-abi3-manylinux_2_28_x86_64.whl"))
        with zipfile.ZipFile(WHEEL) as wheel:
            names = wheel.namelist()
            kernels = wheel.read("cudagray/libcudagray-kernels.so")
            [index] = [name for name in names if name.endswith("/bundled/README.md")]
            rows = re.findall(
                r"(?m)^\| (\S+) \| (.+) \| http.+ \| (.+) \|$", wheel.read(index).decode()
            )
        # A cubin is an ELF file for machine 190. Its flags hold the GPU, from ABI 8 a byte later.
        headers = re.findall(rb"(?s)\x7fELF.{14}\xbe\0.{32}", kernels)
        built = {header[48 + (header[8] >= 8)] for header in headers}
        self.assertEqual(sorted(built), ARCHITECTURES)
        listed = {"cudagray.libs/" + file for _, _, files in rows for file in files.split(", ")}
        self.assertLessEqual({name for name in names if name.startswith("cudagray.libs/l")}, listed)
        for project, licence, _ in rows:
            self.assertRegex(licence, "LGPL|GCC-exception|^(?!.*GPL)")
            terms = index.replace("README.md", project + "/")
            self.assertTrue(
                any(name.startswith(terms) and name != terms for name in names), project
            )

    def test_the_suites_pass_in_a_bare_debian(self):
        root = self.folder / "root"
        root.mkdir()
        self.call("tar", "-xf", DEBIAN, "-C", root, "--exclude=./dev")
        inside = ["bwrap", "--bind", root, "/", "--proc", "/proc", "--dev", "/dev"]
        inside += ["--ro-bind", ROOT, "/source"]
        inside += ["--clearenv", "--setenv", "PATH", "/venv/bin:/usr/bin:/usr/sbin"]
        version = self.call(*inside, "python3", "-V").split()[1]

        def install(*packages):
            """They are fetched from outside, where pip has its settings."""
            fetch = ["download", "--only-binary=:all:", "--python-version", version]
            self.call(sys.executable, "-m", "pip", *fetch, "--dest", root / "wheels", *packages)
            files = [f"/wheels/{file.name}" for file in root.glob("wheels/*")]
            self.call(*inside, "pip", "install", "--no-index", *files)

        self.call(*inside, "python3", "-m", "venv", "/venv")
        install(WHEEL)
        licence, configuration, error = self.call(
            *inside, "python", "-c", WITH_NUMPY_ALONE
        ).splitlines()
        self.assertTrue(licence.startswith("LGPL"))
        self.assertIn("--enable-gray", configuration)
        self.assertIn("it needs GStreamer", error)

        install(*FOR_TESTS)
        # The tests make their videos with this machine's ffmpeg, whose libraries no loader searches.
        (root / "maker").mkdir()
        for name in ["ffmpeg", "ffprobe"]:
            tool = shutil.which(name)
            for file in [tool, *re.findall(r"\s(/\S+)", self.call("ldd", tool))]:
                shutil.copy(file, root / "maker")
            launch = f'exec /maker/ld-linux-x86-64.so.2 --library-path /maker /maker/{name} "$@"'
            self.write_script(f"root/usr/bin/{name}", launch)
        print(self.call(*inside, "python", *PYTEST, "/source/tests/python"))

    def test_it_lives_beside_other_packages_and_the_systems_gstreamer(self):
        self.call(PYTHON, "-m", "venv", "--system-site-packages", self.folder / "venv")
        python = self.folder / "venv/bin/python"
        self.call(python, "-m", "pip", "install", WHEEL, *FOR_TESTS)
        self.call(python, "-c", "import torchcodec")  # Or its cases would be skips.
        self.call(python, "-c", READS_ITS_OWN_WAY)
        cases = "order or pipeline or torch or forked or exits or bounded"
        print(self.call(python, *PYTEST, "-k", cases, ROOT / "tests/python"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], verbosity=2)
