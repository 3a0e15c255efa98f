#include "reader/packages.hpp"

#include <string_view>

namespace cudagray {

constexpr struct {
  const char* package;
  std::string_view names;
} kPackages[] = {
    {"gst-cuda-gray", " cudatogray "},
    {"gstreamer1.0-plugins-base",
     " appsink appsrc uridecodebin videoconvert tcp application/ogg video/ogg video/x-theora "},
    {"gstreamer1.0-plugins-good",
     " matroskamux mp4mux vp9enc webmmux http https rtsp rtspt rtsps udp v4l2"
     " application/x-3gp application/x-rtp image/jpeg image/png multipart/x-mixed-replace"
     " video/quicktime video/webm video/x-flv video/x-matroska video/x-msvideo video/x-vp8"
     " video/x-vp9 "},
    {"gstreamer1.0-plugins-bad",
     " rtmp srt application/dash+xml application/mxf application/x-hls application/x-yuv4mpeg"
     " image/x-jpc video/mpegts video/x-av1 video/x-ivf "},
    {"gstreamer1.0-plugins-ugly", " x264enc application/vnd.rn-realmedia video/x-ms-asf "},
    {"gstreamer1.0-libav",
     " video/mpeg video/x-divx video/x-dnxhd video/x-dv video/x-ffv video/x-flash-video"
     " video/x-h263 video/x-h264 video/x-h265 video/x-huffyuv video/x-msmpeg video/x-prores"
     " video/x-wmv "},
};

std::string advice_for(const std::string& missing) {
  for (const auto& [package, names] : kPackages) {
    if (names.find(" " + missing + " ") != std::string_view::npos) {
      return std::string(": install ") + package;
    }
  }
  return "";
}

}  // namespace cudagray
