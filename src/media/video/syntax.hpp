// What a packet's headers tell without decoding.
#pragma once

#include <functional>
#include <string_view>

#include "media/index.hpp"
#include "media/owner.hpp"
#include "media/video/ffmpeg.hpp"

namespace cudagray {

struct PacketSyntax {
  // What decoding gives if it begins here. With an open group, the frames from this one on.
  enum class Group { kNone, kOpen, kClosed };
  enum class Field { kNone, kTop, kBottom };

  int pictures = 1;            // That are shown, with two fields as one.
  Field field = Field::kNone;  // If its picture is half of a frame.
  Group group = Group::kNone;  // That it begins.
  std::int64_t order = 0;      // It rises as frames are shown.
  int repeated_fields = 0;
  bool is_b = false;
  bool may_be_rgb = false;     // Of H.264, whose RGB is coded as 4:4:4.
  bool is_disposable = false;  // No other packet needs it.
  bool is_unreadable = false;
  bool is_irregular = false;   // Only decoding tells which frames come out.
  bool drops_waiting = false;  // Frames that wait to be shown may never be.
  Index::Headers headers{};    // Those that it holds.
};

// Whether a packet's header, if it has one, is another than the first keyframe's.
bool differs(std::uint32_t header, std::uint32_t first);

// It must be given a track's packets in their order, from a keyframe on.
class SyntaxReader {
 public:
  explicit SyntaxReader(const AVCodecParameters& track);

  // Of any other codec, only decoding tells how many frames there are.
  [[nodiscard]] bool knows_codec() const { return read_ != nullptr; }
  // Whether a packet of this size may be a mere placeholder.
  [[nodiscard]] bool may_be_empty(int size) const;
  PacketSyntax read(const AVPacket& packet);

 private:
  using Bytes = std::string_view;
  using Read = void (SyntaxReader::*)(Bytes, PacketSyntax&);

  void read_h264(Bytes bytes, PacketSyntax& syntax);
  void read_h265(Bytes bytes, PacketSyntax& syntax);
  void read_mpeg2(Bytes bytes, PacketSyntax& syntax);
  void read_mpeg4(Bytes bytes, PacketSyntax& syntax);
  void read_vp8(Bytes bytes, PacketSyntax& syntax);
  void read_vp9(Bytes bytes, PacketSyntax& syntax);
  void read_av1(Bytes bytes, PacketSyntax& syntax);
  void read_intra(Bytes bytes, PacketSyntax& syntax);

  bool for_each_unit(Bytes bytes, const std::function<void(Bytes)>& visit) const;
  [[nodiscard]] std::uint32_t checksum_of_header(Bytes unit, std::uint32_t before = 0) const;
  const AVCodecParserContext& parse(Bytes bytes);
  void order_by_count(bool resets, PacketSyntax& syntax);
  void order_by_type(PacketSyntax& syntax);

  Av<AVCodecContext> codec_ = own(avcodec_alloc_context3(nullptr));
  Owner<AVCodecParserContext, av_parser_close> parser_;
  Read read_ = nullptr;
  int length_size_ = 0;      // Of a NAL unit's length, or 0 with start codes.
  unsigned sub_layers_ = 7;  // The most there can be, until a header tells.
  bool is_key_ = false;
  bool has_sequence_ended_ = false;
  std::int64_t reference_time_ = INT64_MAX;
  std::int64_t packets_ = 0;
  std::int64_t period_ = 0;  // The upper half of `order`.
};

}  // namespace cudagray
