#!/usr/bin/env bash
# gst-launch-1.0, for scripts that must end. Usage: launch.sh GST_LAUNCH_ARGUMENT...
# It waits for ever after an error that comes before its main loop runs, so this interrupts it.
# On a busy machine, decodebin has two races that this does not cure. Without async-handling=true it
# can lose the end of the stream, and it can discard a damaged file's error, so give it a time limit.
set -eu

interrupt_after_error() {
  set +e
  trap '' INT # gst-launch-1.0 may have more to say after Ctrl-C.
  while IFS= read -r line; do
    printf '%s\n' "$line"
    [[ $line != "ERROR: "* ]] || break
  done
  # cat ends when gst-launch-1.0 does.
  until timeout 1 cat; do
    kill -INT $$ || break
  done
}

# exec lets signals reach gst-launch-1.0. LANGUAGE keeps "ERROR" untranslated.
LANGUAGE=C exec gst-launch-1.0 "$@" 2> >(interrupt_after_error >&2)
