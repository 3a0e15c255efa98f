#!/bin/sh
# A video to a grey video, without its sound. Ctrl-C ends it early, with a file that plays.
set -eu
# shellcheck source=pipelines/common.sh
. "$(dirname "$(realpath "$0")")/common.sh"
case ${2-} in
  *.[wW][eE][bB][mM] | *.[mM][kK][vV] | *.[mM][pP]4) exec_cudagray -- "$1" "$2" ;;
  *) usage "INPUT OUTPUT.webm|.mkv|.mp4" ;;
esac
