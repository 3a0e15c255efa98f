"""The ranges that a profiler sees. Usage: nvtx_test.py PROFILER [GST_LAUNCH_OPTION...]"""

import os
import sys

from support import launch

PIPELINE = (
    "videotestsrc num-buffers=2 ! video/x-raw,format=RGB,width=64,height=48"
    " ! identity drop-allocation=true ! cudargbtogray backend=cuda ! fakesink"
)

profiler, *options = sys.argv[1:]
env = os.environ | {"NVTX_INJECTION64_PATH": os.path.abspath(profiler)}
log = launch(PIPELINE, "-q", *options, env=env, text=True)
frame = "push frame\npush stage input\npop\npush queue band\npop\npush wait\npop\npop\n"
assert log == "domain cudagray\n" + 2 * frame, log
