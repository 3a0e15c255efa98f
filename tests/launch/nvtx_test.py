"""The ranges that a profiler sees. Usage: nvtx_test.py PROFILER [GST_LAUNCH_OPTION...]"""

import os
import subprocess
import sys

PIPELINE = (
    "videotestsrc num-buffers=2 ! video/x-raw,format=RGB,width=64,height=48"
    " ! identity drop-allocation=true ! cudargbtogray backend=cuda ! fakesink"
)

profiler, *options = sys.argv[1:]
log = subprocess.check_output(
    ["gst-launch-1.0", "-q", *options, *PIPELINE.split()],
    env=os.environ | {"NVTX_INJECTION64_PATH": os.path.abspath(profiler)},
    text=True,
)
frame = "push frame\npush stage input\npop\npush queue band\npop\npush wait\npop\npop\n"
assert log == "domain cudagray\n" + 2 * frame, log
