#include "media/picture/picture_stream.hpp"

#include "core/limits.hpp"
#include "media/picture/pnm.hpp"

namespace cudagray {

using namespace std::string_view_literals;

// Enough for a header, with the thumbnails and profiles that can come before the size.
constexpr std::size_t kHeaderBytes = 1 << 20;
constexpr std::size_t kPnmHeaderBytes = 4096;
constexpr std::size_t kNoEnd = SIZE_MAX;
constexpr std::string_view kJpeg = "\xff\xd8\xff";
constexpr std::string_view kPng = "\x89PNG";
// HEIC and AVIF pictures are in MP4's family.
constexpr std::string_view kHeifBrands[] = {"ftypheic", "ftypheix", "ftypmif1", "ftypavif"};

static std::uint64_t big_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const unsigned char byte : bytes) {
    number = number << 8 | byte;
  }
  return number;
}

bool PictureStream::has_signature(ByteStream& bytes) {
  bytes.hold(12);
  const std::string_view head = bytes.held;
  const auto is_brand = [&](auto brand) { return head.size() >= 12 && head.substr(4, 8) == brand; };
  return head.starts_with(kJpeg) || head.starts_with(kPng) || is_pnm(head) ||
         std::ranges::any_of(kHeifBrands, is_brand);
}

PictureStream::PictureStream(const Input& input, std::unique_ptr<ByteStream> bytes)
    : bytes_(std::move(bytes)),
      find_end_(bytes_->held.starts_with(kJpeg)  ? &PictureStream::end_of_jpeg
                : bytes_->held.starts_with(kPng) ? &PictureStream::end_of_png
                : is_pnm(bytes_->held)           ? &PictureStream::end_of_pnm
                                                 : &PictureStream::end_of_stream) {
  if (find_end_ != &PictureStream::end_of_stream) {
    signature_ = bytes_->held.substr(0, find_end_ == &PictureStream::end_of_pnm ? 2 : 3);
  } else if (input.kind == Input::Kind::kFile) {
    picture_.emplace(input.file.get());
  }
}

std::optional<DecodedFrame> PictureStream::next() {
  std::optional<DecodedFrame> frame = decode_next();
  if (frame) {
    frame->timing.timestamp = std::exchange(time_, time_ + frame->timing.duration);
  }
  return frame;
}

std::optional<DecodedFrame> PictureStream::decode_next() {
  if (picture_) {
    if (std::optional<DecodedFrame> frame = picture_->next(); frame || !another_follows()) {
      return frame;
    }
  }
  const std::size_t end = (this->*find_end_)();
  const bool is_cut = end == kNoEnd;
  std::string file = std::exchange(bytes_->held, is_cut ? "" : bytes_->held.substr(end));
  file.resize(std::min(end, file.size()));
  space_plain_bitmap(file);
  try {
    return picture_.emplace(std::move(file)).next();  // It may lack no more than its last marker.
  } catch (const Failure& failure) {
    throw Failure(failure.what(), is_cut ? " (the file is truncated)" : "");
  }
}

bool PictureStream::hold(std::size_t count) {
  while (bytes_->held.size() < count) {
    const std::size_t before = bytes_->held.size();
    if (before > kMostFrameBytes) {
      throw Failure("a picture's file may have at most 2 GiB");
    }
    if (!bytes_->read_more()) {
      return false;
    }
    if (before < kHeaderBytes && bytes_->held.size() >= kHeaderBytes) {
      Picture::check_claim(bytes_->held);
    }
  }
  return true;
}

// Segments are stepped over, because they may hold whole thumbnails.
std::size_t PictureStream::end_of_jpeg() {
  const std::string& held = bytes_->held;
  for (std::size_t at = 0; hold(at + 2);) {
    const auto marker = std::uint8_t(held[at + 1]);
    if (held[at] != '\xff') {
      at = std::min(held.find('\xff', at), held.size());
    } else if (marker == 0xd9) {
      return at + 2;
    } else if (marker < 0xc0 || marker == 0xff || (marker >= 0xd0 && marker <= 0xd8)) {
      ++at;  // No segment begins here.
    } else if (hold(at + 8)) {
      if (marker == 0xe2 && held.compare(at + 4, 4, "MPF\0"sv) == 0) {
        signature_.clear();  // What follows is this photograph's gain map, depth or preview.
      }
      at += 2 + big_endian({&held[at + 2], 2});
    } else {
      break;
    }
  }
  return kNoEnd;
}

std::size_t PictureStream::end_of_png() {
  const std::string& held = bytes_->held;
  for (std::size_t at = 8; hold(at + 12); at += 12 + big_endian({&held[at], 4})) {
    if (held.compare(at + 4, 4, "IEND") == 0) {
      return at + 12;
    }
  }
  return kNoEnd;
}

std::size_t PictureStream::end_of_pnm() {
  std::optional<PnmHeader> header = PnmHeader::in(bytes_->held);
  while (!header && bytes_->held.size() < kPnmHeaderBytes && hold(bytes_->held.size() + 1)) {
    header = PnmHeader::in(bytes_->held);
  }
  if (!header || header->raster_bytes == 0) {
    return end_of_stream();
  }
  const std::size_t end = header->length + header->raster_bytes;
  return hold(end) ? end : kNoEnd;
}

std::size_t PictureStream::end_of_stream() {
  hold(SIZE_MAX);
  return bytes_->held.size();
}

// Cameras pad their frames with zeros. Anything else that trails a picture is no part of it.
bool PictureStream::another_follows() {
  std::size_t start = 0;
  while (!signature_.empty() && hold(start + signature_.size())) {
    if (bytes_->held[start] != 0) {
      bytes_->held.erase(0, start);
      return bytes_->held.starts_with(signature_);
    }
    ++start;
  }
  return false;
}

}  // namespace cudagray
