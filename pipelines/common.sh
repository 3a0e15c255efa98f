# shellcheck shell=sh
# What the example scripts share.

# Errors carry the name of the script that the user ran.
export CUDAGRAY_SCRIPT="${CUDAGRAY_SCRIPT:-${0##*/}}"

die() {
  printf '%s\n' "$CUDAGRAY_SCRIPT: $*" >&2
  exit 1
}

require_readable() {
  [ -e "$1" ] || die "cannot read $1: no such file"
  [ ! -d "$1" ] || die "cannot read $1: it is a directory"
  [ -r "$1" ] || die "cannot read $1: permission denied"
}

extension_of() {
  printf '%s\n' "${1##*.}" | tr '[:upper:]' '[:lower:]'
}

# Sets `plain_name` to a name for the file that gst-launch's parser leaves alone, and `source` to
# an element that reads it.
# shellcheck disable=SC2034
open_input() {
  require_readable "$1"
  plain_name=$1
  source="filesrc location=$1"
  case $1 in
    NULL | *[!A-Za-z0-9_./:-]*)
      exec 3<"$1"
      plain_name=/dev/fd/3
      source="filesrc location=$plain_name"
      # Opening a pipe again would wait for a second writer.
      [ ! -p "$1" ] || source="fdsrc fd=3"
      ;;
  esac
}

# die_on_error TASK. Reads gst-launch's standard error to its end, and makes one line of its errors.
# With GST_DEBUG set, the whole text is passed on too.
die_on_error() {
  reason=
  while IFS= read -r line; do
    case $reason$line in
      "ERROR: from element "*) reason=${line#ERROR: from element *: } ;;
      "WARNING: erroneous pipeline: "*) reason=${line#*: *: } ;;
      "ERROR: "*) reason=${line#*: } ;;
    esac
    [ -n "$reason" ] && [ -z "${GST_DEBUG-}" ] || printf '%s\n' "$line" >&2
  done
  [ -z "$reason" ] || die "cannot $1: $reason"
}
