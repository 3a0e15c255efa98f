"""Installs a finished build into a folder, and uses it from there. It runs outside meson.

Usage: staged_install_test.py BUILD [UNITTEST_ARGUMENT...]
"""

import sys
import unittest
from pathlib import Path

from new_user import NewUserTestCase


class StagedInstallTest(NewUserTestCase):
    def test_the_command_and_the_plugin_work_where_they_are_put(self):
        root = self.folder / "it's elsewhere"
        self.call("meson", "install", "-C", BUILD, "--no-rebuild", f"--destdir={root}")
        [command] = root.rglob("bin/cudagray")
        [plugin] = [p for p in root.rglob("gstreamer-1.0/libgstcudagray.so") if not p.is_symlink()]
        self.assert_self_contained(plugin)
        self.assertNotIn(str(BUILD), self.call("readelf", "--dynamic", plugin, command))

        # A build tree has its plugin there, and an installed command must not look.
        self.write_script(command.parent / "../gst/libgstcudagray.so", "")
        self.assert_command_works(command)
        self.env["GST_PLUGIN_PATH"] = str(plugin.parent)
        self.assert_both_elements_work()


if __name__ == "__main__":
    BUILD = Path(sys.argv.pop(1)).resolve()
    unittest.main(verbosity=2)
