"""Installs a finished build into a folder, and uses it from there. It runs outside meson.

Usage: staged_install_test.py BUILD [UNITTEST_ARGUMENT...]
"""

import re
import subprocess
import sys
import unittest
from pathlib import Path

from new_user import EXAMPLE, EXAMPLE_PRINTS, NewUserTestCase
from support import code_in

# The fields are the places of library.md's blocks.
WITH_OPENCV = """
#include <cudagray/cudagray.hpp>
#include <opencv2/core/cuda.hpp>
#include <opencv2/imgproc.hpp>
cv::Mat small(const cv::Mat& bgr) {{ {1} return gray; }}
void on_device(const cv::cuda::GpuMat& bgr, cv::cuda::GpuMat& gray, CUstream_st* stream) {{
  const auto device = cudagray::Location::kDevice;
  cudagray::convert({{"BGR", bgr, device}}, {{"GRAY8", gray, device}}, {{}}, stream);
}}
void many(const unsigned char* luma, unsigned char* gray) {{
  cudagray::Converter converter({{"NV12", 1920, 1080, nullptr, 0}}, {{"GRAY8", 640, 360, nullptr, 0}});
  converter.convert({{"NV12", 1920, 1080, luma, 2048}}, {{"GRAY8", 640, 360, gray, 640}});
}}
float for_a_model(const cv::Mat& bgr) {{ {2} return input.at<float>(0, 0) + back[0][0]; }}
float of_faces(const cv::Mat& bgr) {{
  const cudagray::Rect faces[] = {{{{100, 80, 200, 240}}, {{-10, 300, 90, 120}}}};
  std::vector<float> batch(2 * 96 * 96);
  cudagray::convert({{"BGR", bgr}}, cudagray::Boxes(faces, 2),
                    {{"GRAY_F32LE", 96, 96, batch.data(), 96 * 4}});
  return batch[96 * 96];
}}
int main() {{
  cv::Mat whole(1100, 2000, CV_8UC3), expected;
  cv::randu(whole, 0, 256);
  const cv::Mat region = whole({{7, 9, 1920, 1080}});
  cv::cvtColor(region, expected, cv::COLOR_BGR2GRAY);
  cv::resize(expected, expected, {{640, 360}}, 0, 0, cv::INTER_AREA);
  cv::Mat white(1080, 2048, CV_8UC1, 235), gray(360, 640, CV_8UC1, 0.0);
  many(white.data, gray.data);
  int wrong = cv::countNonZero(small(region) != expected) + cv::countNonZero(gray != 255);
  wrong += for_a_model(region) != -0.45F / 0.22F + 2 || of_faces(region) != 0;
  for (int type : {{CV_8UC4, CV_16UC2, CV_8SC4, CV_16SC2, CV_16FC2, CV_32SC1, CV_32FC1}}) {{
    bool taken = true;
    try {{ cudagray::convert({{"BGRA", cv::Mat(8, 8, type)}}, {{"GRAY8", gray}}); }}
    catch (const std::invalid_argument&) {{ taken = false; }}
    wrong += taken != (type == CV_8UC4 || type == CV_16UC2);
  }}
  return wrong != 0;
}}
"""

FORKS_DURING_THE_FIRST_CALL = """
#include <cudagray/cudagray.hpp>
#include <sys/wait.h>
#include <unistd.h>
#include <thread>
bool converts() {
  static unsigned char in[1024][1024] = {{7}}, out[1024][1024];
  cudagray::convert({"GRAY8", 1024, 1024, in, 1024}, {"GRAY8", 1024, 1024, out, 1024});
  return out[0][0] == 7;
}
int main() {
  std::thread first([] { usleep(300); converts(); });
  for (int i = 0; i < 20; ++i) {
    if (fork() == 0) { alarm(20); _exit(converts() ? 0 : 1); }
  }
  first.join();
  int failures = 0;
  for (int status = 0; wait(&status) > 0;) failures += status != 0;
  return failures;
}
"""


class StagedInstallTest(NewUserTestCase):
    def install(self, name="root"):
        root = self.folder / name
        self.call("meson", "install", "-C", BUILD, "--no-rebuild", f"--destdir={root}")
        self.use_library_in(root, root / "usr/local")
        return root

    def test_the_command_and_the_plugin_work_where_they_are_put(self):
        root = self.install("it's elsewhere")
        [command] = root.rglob("bin/cudagray")
        [plugin] = [p for p in root.rglob("gstreamer-1.0/libgstcudagray.so") if not p.is_symlink()]
        self.assert_self_contained(plugin)
        self.assertNotIn(str(BUILD), self.call("readelf", "--dynamic", plugin, command))

        self.assert_command_works(command)
        self.env["GST_PLUGIN_PATH"] = str(plugin.parent)
        self.assert_both_elements_work()

    def test_each_package_holds_the_kernels_once(self):
        root = self.install()
        binaries = [path for path in root.rglob("*.so*") if not path.is_symlink()]
        holders = [p.name for p in binaries if "turn_kernel" in p.read_text("latin-1")]
        if not holders:
            self.skipTest("this build has no CUDA")
        self.assertEqual(
            sorted(name.split(".")[0] for name in holders),
            ["libcudagray", "libcudagray-kernels", "libcudagray-media", "libgstcudagray"],
        )

    def test_the_python_package_finds_its_own_libraries(self):
        [module] = self.install().rglob("cudagray/__init__.py")
        self.env["PYTHONPATH"] = str(module.parents[1])
        program = (
            "import cudagray, numpy\n"
            "[frame] = cudagray.frames(pipeline='videotestsrc pattern=white num-buffers=1')\n"
            "print(cudagray.to_gray(numpy.asarray(frame), 'GRAY8', size=(1, 1)))"
        )
        self.assertEqual(self.call(sys.executable, "-c", program), "[[255]]\n")

    def test_the_library_exports_its_interface_and_needs_no_driver(self):
        [library] = self.install().rglob("libcudagray.so")
        names = self.call("nm", "--dynamic", "--defined-only", "--demangle", "-j", library)
        self.assertEqual(
            set(re.findall(r"(?m)^(?:cudagray::)?([^(\n]+)", names)),
            {"convert", "transform"}
            | {
                f"Converter::{name}"
                for name in ["Converter", "~Converter", "operator=", "convert", "set_crop"]
            },
        )
        self.assertNotRegex(self.call("ldd", library), r"\blib(cuda|nv|npp|glib|gst)|not found")
        major, minor, _ = self.call("pkg-config", "--modversion", "cudagray").split(".")
        self.assertIn(f"[libcudagray.so.{major}.{minor}]", self.call("readelf", "-d", library))

    def test_the_example_builds_with_pkg_config_and_with_cmake(self):
        self.install()
        self.assert_library_works()
        (self.work / "example.cpp").write_text(EXAMPLE)
        (self.work / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(example CXX)\n"
            "add_executable(example example.cpp)\n" + code_in("library.md", "cmake")[0]
        )
        # Clang before 16 has this default.
        self.call("cmake", "-G", "Ninja", "-B", "build", "-DCMAKE_CXX_STANDARD=14")
        self.call("cmake", "--build", "build")
        self.assertEqual(self.call("build/example"), EXAMPLE_PRINTS)

    def test_the_media_library_exports_its_interface_and_builds_its_example(self):
        [library] = self.install().rglob("libcudagray-media.so")
        names = self.call("nm", "--dynamic", "--defined-only", "--demangle", "-j", library)
        self.assertEqual(
            set(re.findall(r"(?m)^([^(\n]+)::", names)),
            {"cudagray::media::Reader", "cudagray::media::Video"},
        )
        self.assertNotRegex(self.call("ldd", library), r"\blib(cuda|gst)|not found")
        self.assert_media_library_works()

    def test_a_host_may_fork_at_any_time_and_unload_the_library(self):
        [library] = self.install().rglob("libcudagray.so")
        self.assertIn("NODELETE", self.call("readelf", "--dynamic", library))
        program = self.build_program(FORKS_DURING_THE_FIRST_CALL)
        for _ in range(10):
            self.call(program)

    def test_a_mat_becomes_what_opencv_makes_of_it(self):
        if subprocess.run(["pkg-config", "opencv4"], check=False).returncode != 0:
            self.skipTest("OpenCV's headers are not installed")
        self.install()
        self.call(self.build_program(WITH_OPENCV.format(*code_in("library.md", "cpp")), "opencv4"))


if __name__ == "__main__":
    BUILD = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
