#include "media/video/syntax.hpp"

#include <cstring>
#include <span>
#include <utility>

#include "media/video/log.hpp"

namespace cudagray {
namespace {

using Bytes = std::string_view;
using Group = PacketSyntax::Group;
using Field = PacketSyntax::Field;

constexpr Bytes kStartCode("\0\0\1", 3);
constexpr std::size_t kLongestEmptyVop = 5;  // Behind its start code.
constexpr std::int64_t kPeriod = 1LL << 32;
constexpr std::uint32_t kAsInContainer = 1;  // The checksum of a header that it has too.

// Past the end it gives zeros.
class Bits {
 public:
  explicit Bits(Bytes bytes) : bytes_(bytes) {}

  unsigned take(int count) {
    unsigned value = 0;
    for (; count > 0; --count, ++position_) {
      const auto byte = std::uint8_t(position_ / 8 < bytes_.size() ? bytes_[position_ / 8] : 0);
      value = value << 1 | (byte >> (7 - position_ % 8) & 1);
    }
    return value;
  }

  Bits& skip(int count) {
    position_ += count;
    return *this;
  }

  unsigned take_golomb() {
    int zeros = 0;
    while (zeros < 31 && take(1) == 0) {
      ++zeros;
    }
    return (1U << zeros) - 1 + take(zeros);
  }

 private:
  Bytes bytes_;
  std::size_t position_ = 0;
};

// Returns whether the unit has a recovery point from which the frames are exact at once.
bool read_sei(Bytes escaped, PacketSyntax& syntax) {
  constexpr std::size_t kRecoveryPoint = 6;
  constexpr std::size_t kDisplayOrientation = 47;
  std::string plain;
  for (std::size_t at = 0; at < escaped.size(); ++at) {
    if (at < 2 || escaped.substr(at - 2, 3) != Bytes("\0\0\3", 3)) {
      plain += escaped[at];
    }
  }
  Bytes rest = plain;
  const auto take_number = [&] {
    const std::size_t full = std::min(rest.find_first_not_of('\xff'), rest.size());
    const std::size_t number = 255 * full + Bits(rest.substr(full)).take(8);
    rest.remove_prefix(std::min(full + 1, rest.size()));
    return number;
  };
  bool recovers = false;
  while (rest.size() > 2) {
    const std::size_t type = take_number();
    const std::size_t size = take_number();
    const Bytes message = rest.substr(0, size);
    rest.remove_prefix(message.size());
    recovers = recovers || (type == kRecoveryPoint && Bits(message).take(2) == 0b11);
    if (type == kDisplayOrientation) {
      syntax.headers.orientation = checksum_of(message);
    }
  }
  return recovers;
}

// A packet holds a frame, or one field, or both.
void count_pictures(int pictures, Field first, PacketSyntax& syntax) {
  const bool has_both = pictures == 2 && first != Field::kNone;
  syntax.pictures = has_both ? 1 : pictures;
  syntax.field = has_both ? Field::kNone : first;
}

// Returns whether it is shown.
bool read_vp9_frame(Bytes frame, bool is_first, PacketSyntax& syntax) {
  Bits bits(frame);
  syntax.is_unreadable |= bits.take(2) != 0b10;
  bits.skip(bits.take(2) == 0b11 ? 1 : 0);  // The last profile has a further bit.
  if (bits.take(1) == 1) {
    return true;  // It shows an earlier one.
  }
  if (bits.take(1) == 0 && is_first) {
    syntax.group = Group::kClosed;
  }
  return bits.take(1) == 1;
}

}  // namespace

bool differs(std::uint32_t header, std::uint32_t first) {
  return header != 0 && header != std::max(first, kAsInContainer);
}

SyntaxReader::SyntaxReader(const AVCodecParameters& track) {
  if (avcodec_parameters_to_context(codec_.get(), &track) < 0) {
    throw std::bad_alloc();
  }
  const std::span<const std::uint8_t> extra(track.extradata, track.extradata_size);
  switch (track.codec_id) {
    case AV_CODEC_ID_H264:
      read_ = &SyntaxReader::read_h264;
      length_size_ = extra.size() > 6 && extra[0] == 1 ? extra[4] % 4 + 1 : 0;
      break;
    case AV_CODEC_ID_HEVC:
      read_ = &SyntaxReader::read_h265;
      length_size_ = extra.size() > 22 && (extra[0] | extra[1]) != 0 ? extra[21] % 4 + 1 : 0;
      if (length_size_ > 0 && extra[21] / 8 % 8 > 0) {
        sub_layers_ = extra[21] / 8 % 8;
      }
      break;
    case AV_CODEC_ID_MPEG1VIDEO:
    case AV_CODEC_ID_MPEG2VIDEO: read_ = &SyntaxReader::read_mpeg2; break;
    case AV_CODEC_ID_MPEG4: read_ = &SyntaxReader::read_mpeg4; break;
    case AV_CODEC_ID_VP8: read_ = &SyntaxReader::read_vp8; return;
    case AV_CODEC_ID_VP9: read_ = &SyntaxReader::read_vp9; return;
    case AV_CODEC_ID_AV1: read_ = &SyntaxReader::read_av1; break;
    case AV_CODEC_ID_FFV1:
    case AV_CODEC_ID_PNG: read_ = &SyntaxReader::read_intra; return;
    default: read_ = is_intra_only(track.codec_id) ? &SyntaxReader::read_intra : nullptr; return;
  }
  parser_.reset(av_parser_init(track.codec_id));
  if (parser_) {
    parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES | PARSER_FLAG_USE_CODEC_TS;
  } else {
    read_ = nullptr;
  }
}

bool SyntaxReader::may_be_empty(int size) const {
  return codec_->codec_id == AV_CODEC_ID_MPEG4 &&
         std::size_t(size) <= kStartCode.size() + kLongestEmptyVop;
}

PacketSyntax SyntaxReader::read(const AVPacket& packet) {
  PacketSyntax syntax{.order = packets_++};
  is_key_ = (packet.flags & AV_PKT_FLAG_KEY) != 0;
  if (knows_codec()) {
    (this->*read_)({reinterpret_cast<const char*>(packet.data), std::size_t(packet.size)}, syntax);
  } else if (is_key_) {
    syntax.group = Group::kOpen;
  }
  const Index::Headers& headers = syntax.headers;
  syntax.is_irregular |= syntax.pictures > 1;
  syntax.is_disposable &=
      !syntax.is_unreadable && (headers.sequence | headers.parameters | headers.orientation) == 0;
  syntax.group = syntax.is_unreadable ? Group::kNone : syntax.group;
  return syntax;
}

void SyntaxReader::read_h264(Bytes bytes, PacketSyntax& syntax) {
  enum : std::uint8_t { kSlice = 1, kIdr = 5, kSei, kSps, kPps };
  int pictures = 0;
  int slices = 0;
  bool is_idr = false;
  bool recovers = false;
  syntax.is_disposable = true;
  const bool is_whole = for_each_unit(bytes, [&](Bytes unit) {
    Bits bits(unit);
    const bool is_reference = bits.skip(1).take(2) != 0;
    const unsigned type = bits.take(5);
    if (type >= kSlice && type <= kIdr) {
      pictures += bits.take_golomb() == 0 ? 1 : 0;
      is_idr = slices++ == 0 ? type == kIdr : is_idr;
      syntax.is_disposable &= !is_reference;
    } else if (type == kSei) {
      recovers |= read_sei(unit.substr(1), syntax);
    } else if (type == kSps) {
      syntax.headers.sequence = checksum_of_header(unit);
    } else if (type == kPps) {
      syntax.headers.parameters = checksum_of_header(unit, syntax.headers.parameters);
    }
  });
  const AVCodecParserContext& parsed = parse(bytes);
  const AVPictureStructure structure = parsed.picture_structure;
  syntax.is_unreadable =
      !is_whole || (slices > 0 && (pictures == 0 || structure == AV_PICTURE_STRUCTURE_UNKNOWN));
  count_pictures(pictures,
                 structure == AV_PICTURE_STRUCTURE_TOP_FIELD      ? Field::kTop
                 : structure == AV_PICTURE_STRUCTURE_BOTTOM_FIELD ? Field::kBottom
                                                                  : Field::kNone,
                 syntax);
  syntax.group = is_idr                                              ? Group::kClosed
                 : recovers && parsed.pict_type == AV_PICTURE_TYPE_I ? Group::kOpen
                                                                     : Group::kNone;
  const AVPixFmtDescriptor* format = av_pix_fmt_desc_get(AVPixelFormat(parsed.format));
  syntax.may_be_rgb = structure != AV_PICTURE_STRUCTURE_UNKNOWN &&
                      (format == nullptr || format->log2_chroma_w == 0);
  // With pulldown, FFmpeg calls a frame interlaced by what came before it.
  syntax.is_irregular = pictures > 0 && !syntax.is_unreadable && parsed.repeat_pict > 1;
  order_by_count(is_idr, syntax);
}

void SyntaxReader::read_h265(Bytes bytes, PacketSyntax& syntax) {
  enum : std::uint8_t { kBla = 16, kIdr = 19, kCra = 21, kSps = 33, kPps, kEnd = 36, kSei = 39 };
  syntax.pictures = 0;
  int slices = 0;
  bool resets = false;
  const bool is_whole = for_each_unit(bytes, [&](Bytes unit) {
    Bits bits(unit);
    const unsigned type = bits.skip(1).take(6);
    if (bits.take(6) != 0) {
      return;  // Of a further layer.
    }
    const unsigned sub_layer = bits.take(3);
    if (type <= kCra && (++slices, bits.take(1) == 1)) {
      ++syntax.pictures;
      const bool follows_end = std::exchange(has_sequence_ended_, false);
      resets = type >= kBla && (type != kCra || follows_end);
      const bool is_idr = type >= kIdr && type != kCra;
      syntax.group = is_idr ? Group::kClosed : type >= kBla ? Group::kOpen : Group::kNone;
      syntax.drops_waiting = resets && (!is_idr || bits.take(1) == 1);
      // A higher sub-layer may still refer to it.
      syntax.is_disposable = type < kBla && type % 2 == 0 && sub_layer >= sub_layers_;
    } else if (type == kSps) {
      syntax.headers.sequence = checksum_of_header(unit);
      sub_layers_ = bits.skip(4).take(3) + 1;
    } else if (type == kPps) {
      syntax.headers.parameters = checksum_of_header(unit, syntax.headers.parameters);
      bits.take_golomb();
      bits.take_golomb();
      syntax.is_irregular |= bits.skip(1).take(1) == 1;  // Slices say whether they are shown.
    } else if (type == kSei) {
      read_sei(unit.substr(2), syntax);
    }
    has_sequence_ended_ |= type == kEnd || type == kEnd + 1;
  });
  syntax.is_unreadable = !is_whole || (slices > 0 && syntax.pictures == 0);
  parse(bytes);
  order_by_count(resets, syntax);
}

void SyntaxReader::read_mpeg2(Bytes bytes, PacketSyntax& syntax) {
  enum : std::uint8_t { kPicture = 0, kSequence = 0xb3, kExtension = 0xb5, kOfPicture = 8 };
  int pictures = 0;
  unsigned type = 0;
  unsigned structure = 0;
  for_each_unit(bytes, [&](Bytes unit) {
    Bits bits(unit);
    const unsigned code = bits.take(8);
    if (code == kPicture && pictures++ == 0) {
      type = bits.skip(10).take(3);
    } else if (code == kSequence) {
      syntax.headers.sequence = checksum_of(unit.substr(0, 5));  // Its size, shape and rate.
    } else if (code == kExtension && bits.take(4) == kOfPicture && pictures == 1) {
      structure = bits.skip(18).take(2);
    }
  });
  count_pictures(pictures,
                 structure == 1   ? Field::kTop
                 : structure == 2 ? Field::kBottom
                                  : Field::kNone,
                 syntax);
  // The sequence header resets the matrices.
  syntax.group =
      type == AV_PICTURE_TYPE_I && syntax.headers.sequence != 0 ? Group::kOpen : Group::kNone;
  syntax.is_b = type == AV_PICTURE_TYPE_B;
  syntax.repeated_fields = std::max(parse(bytes).repeat_pict - 1, 0);
  order_by_type(syntax);
}

void SyntaxReader::read_mpeg4(Bytes bytes, PacketSyntax& syntax) {
  enum : std::uint8_t { kLayer = 0x20, kVop = 0xb6, kI = 0, kB = 2 };
  syntax.pictures = 0;
  for_each_unit(bytes, [&](Bytes unit) {
    Bits bits(unit);
    const unsigned code = bits.take(8);
    if (code == kVop) {
      const unsigned type = bits.take(2);
      ++syntax.pictures;
      syntax.group = type == kI ? Group::kOpen : Group::kNone;
      syntax.is_b = type == kB;
      syntax.is_irregular |= unit.size() <= kLongestEmptyVop;
    } else if (code / 16 == kLayer / 16) {
      syntax.headers.sequence = checksum_of_header(unit);
    }
  });
  // The decoder leaves out a B picture whose later reference is lost, which their times show.
  const std::int64_t time = parse(bytes).pts;
  syntax.is_irregular |= syntax.pictures == 0 || (syntax.is_b && time >= reference_time_);
  reference_time_ = syntax.is_b ? reference_time_ : time;
  order_by_type(syntax);
}

void SyntaxReader::read_vp8(Bytes bytes, PacketSyntax& syntax) {
  Bits bits(bytes);
  syntax.pictures = int(bits.skip(3).take(1));
  syntax.group = bits.skip(3).take(1) == 0 ? Group::kClosed : Group::kNone;
}

// A superframe lists its frames' sizes at its end.
void SyntaxReader::read_vp9(Bytes bytes, PacketSyntax& syntax) {
  Bits marker(bytes.substr(bytes.size() - 1));
  const bool is_marked = marker.take(3) == 0b110;
  const std::size_t width = marker.take(2) + 1;
  const std::size_t list = width * (marker.take(3) + 1) + 2;
  if (!is_marked || list > bytes.size() || bytes[bytes.size() - list] != bytes.back()) {
    syntax.pictures = read_vp9_frame(bytes, true, syntax) ? 1 : 0;
    return;
  }
  syntax.pictures = 0;
  for (std::size_t at = bytes.size() - list + 1, start = 0;
       at + 1 < bytes.size() && start < bytes.size(); at += width) {
    syntax.pictures += read_vp9_frame(bytes.substr(start), start == 0, syntax) ? 1 : 0;
    for (std::size_t byte = 0; byte < width; ++byte) {
      start += std::size_t{std::uint8_t(bytes[at + byte])} << 8 * byte;
    }
  }
}

// Each packet shows one frame.
void SyntaxReader::read_av1(Bytes bytes, PacketSyntax& syntax) {
  syntax.group = is_key_ && parse(bytes).key_frame == 1 ? Group::kClosed : Group::kNone;
}

void SyntaxReader::read_intra(Bytes /*bytes*/, PacketSyntax& syntax) {
  syntax.group = is_key_ ? Group::kClosed : Group::kNone;
}

// Returns whether the packet is made of such units.
bool SyntaxReader::for_each_unit(Bytes bytes, const std::function<void(Bytes)>& visit) const {
  if (length_size_ > 0) {
    bool has_unit = false;
    while (std::ssize(bytes) > length_size_) {
      const std::size_t size = Bits(bytes).take(8 * length_size_);
      if (size > bytes.size() - length_size_) {
        return false;
      }
      if (size > 0) {
        visit(bytes.substr(length_size_, size));
        has_unit = true;
      }
      bytes.remove_prefix(length_size_ + size);
    }
    return has_unit;
  }
  const char* const end = bytes.data() + bytes.size();
  const auto find = [&](const char* from) {
    const void* code = memmem(from, end - from, kStartCode.data(), kStartCode.size());
    return code != nullptr ? static_cast<const char*>(code) : end;
  };
  const char* const first = find(bytes.data());
  for (const char* code = first; code != end;) {
    const char* const begin = code + kStartCode.size();
    code = find(begin);
    const Bytes unit(begin, code);
    visit(unit.substr(0, unit.find_last_not_of('\0') + 1));
  }
  return first != end;
}

std::uint32_t SyntaxReader::checksum_of_header(Bytes unit, std::uint32_t before) const {
  const Bytes extra(reinterpret_cast<const char*>(codec_->extradata), codec_->extradata_size);
  return extra.find(unit) != Bytes::npos ? std::max(before, kAsInContainer)
                                         : checksum_of(unit, before);
}

const AVCodecParserContext& SyntaxReader::parse(Bytes bytes) {
  const LogCapture log;
  std::uint8_t* frame = nullptr;
  int size = 0;
  av_parser_parse2(parser_.get(), codec_.get(), &frame, &size,
                   reinterpret_cast<const std::uint8_t*>(bytes.data()), int(bytes.size()),
                   AV_NOPTS_VALUE, AV_NOPTS_VALUE, 0);
  return *parser_;
}

void SyntaxReader::order_by_count(bool resets, PacketSyntax& syntax) {
  period_ += resets ? kPeriod : 0;
  syntax.order = period_ + parser_->output_picture_number;
  syntax.is_b = parser_->pict_type == AV_PICTURE_TYPE_B;
}

// A B picture is shown at once, and any other when the next of those comes.
void SyntaxReader::order_by_type(PacketSyntax& syntax) {
  syntax.is_disposable = syntax.is_b;
  period_ += syntax.is_b || syntax.pictures == 0 ? 0 : kPeriod;
  syntax.order = period_ + (syntax.is_b ? packets_ : kPeriod - 1);
}

}  // namespace cudagray
