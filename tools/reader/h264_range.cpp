#include "reader/h264_range.hpp"

#if HAVE_CODEC_PARSERS
#include <gst/codecparsers/gsth264parser.h>
#endif

namespace cudagray {

bool headers_show_limited_range([[maybe_unused]] const GstStructure* caps) {
  bool limited = false;
#if HAVE_CODEC_PARSERS
  g_autoptr(GstBuffer) headers = nullptr;
  GstMapInfo map;
  if (!gst_structure_get(caps, "codec_data", GST_TYPE_BUFFER, &headers, nullptr) ||
      !gst_buffer_map(headers, &map, GST_MAP_READ)) {
    return false;
  }
  GstH264NalParser* parser = gst_h264_nal_parser_new();
  GstH264DecoderConfigRecord* record = nullptr;
  if (gst_h264_parser_parse_decoder_config_record(parser, map.data, map.size, &record) ==
      GST_H264_PARSER_OK) {
    GstH264SPS sps;
    if (record->sps->len == 1 && gst_h264_parse_sps(&g_array_index(record->sps, GstH264NalUnit, 0),
                                                    &sps) == GST_H264_PARSER_OK) {
      limited = sps.vui_parameters.video_full_range_flag == 0;
      gst_h264_sps_clear(&sps);
    }
    gst_h264_decoder_config_record_free(record);
  }
  gst_h264_nal_parser_free(parser);
  gst_buffer_unmap(headers, &map);
#endif
  return limited;
}

}  // namespace cudagray
