# shellcheck shell=sh
# What the example scripts share.

here=$(dirname "$(realpath "$0")")
# The command is installed, or in the build that the plugin comes from.
PATH=${GST_PLUGIN_PATH:+${GST_PLUGIN_PATH%%:*}/../tools:}$PATH:$here/../build/tools

usage() {
  echo "usage: ${0##*/} $1" >&2
  exit 2
}

# Takes the script's place, and its name for messages.
exec_cudagray() {
  exec bash -c 'exec -a "$0" cudagray "$@"' "${0##*/}" "$@"
}
