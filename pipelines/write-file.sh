#!/usr/bin/env bash
# Runs a pipeline into a file, which is replaced only once the run has succeeded.
# Usage: write-file.sh TASK OUTPUT GST_LAUNCH_ARGUMENT..., where an error reads "cannot TASK: why"
set -eu
# Bash cannot trap a signal that was ignored at its start, as this one is in a background job.
[[ -z $(trap -p INT) ]] || exec env --default-signal=INT "$0" "$@"
here=$(dirname "$(realpath "$0")")
# shellcheck source=pipelines/common.sh
source "$here/common.sh"
task=$1
output=$2
shift 2

[[ ! -d $output ]] || die "cannot write $output: it is a directory"
target=$(realpath -q -- "$output") || die "cannot write $output: no such directory"
[[ -w $output || (! -e $output && -w ${target%/*}/) ]] || die "cannot write $output: permission denied"

partial=
trap '[[ -z $partial ]] || rm -f -- "$partial"' EXIT
if [[ -e $output && ! -f $output ]]; then
  exec 4>"$output" # A pipe or a device has nothing to lose.
else
  partial=$(mktemp "${target%/*}/.gray.XXXXXX" 2>/dev/null || mktemp)
  exec 4>"$partial"
fi

# gst-launch -e finishes its file at the first interrupt, and is killed by a second. So it runs
# apart from the terminal, gets each interrupt from here alone, and ends when this script does.
exec 5>&1 6< <(exec setsid setpriv --pdeathsig TERM \
  "$here/launch.sh" "$@" ! filesink location=/dev/fd/4 2>&1 >&5)
launcher=$!
trap 'kill -INT "$launcher" 2>/dev/null || true' INT
die_on_error "$task" <&6
wait "$launcher" || die "cannot $task: gst-launch-1.0 ended with status $?"

[[ -n $partial ]] || exit 0
[[ -s $partial ]] || die "cannot $task: there was no frame"
chmod --reference="$target" "$partial" 2>/dev/null || chmod '=rw' "$partial"
# A file that is a mount point, or in a read-only directory, can only be rewritten.
mv -fT -- "$partial" "$target" 2>/dev/null || cat -- "$partial" >"$target"
