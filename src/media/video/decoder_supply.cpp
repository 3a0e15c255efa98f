#include "media/video/decoder_supply.hpp"

namespace cudagray {
namespace {

using decoder_pool::Family;

Family family_of(const Decoder::Use& use) {
  return use.nvdec ? Family::kNvdecDecoder : Family::kSoftwareDecoder;
}

std::string new_kind() {
  static std::atomic<std::uint64_t> tracks = 0;
  return text_of("track ", ++tracks, ":");
}

// All that a decoder is opened with. One that is given another file's headers gives wrong pixels.
std::string kind_of_file(const Decoder::Track& track, const Index::Headers& headers) {
  const Av<AVCodecContext> codec = own(avcodec_alloc_context3(nullptr));
  if (avcodec_parameters_to_context(codec.get(), track.parameters.get()) < 0) {
    throw std::bad_alloc();
  }
  std::string kind = "file:";
  for (const std::int64_t number : std::initializer_list<std::int64_t>{
           codec->codec_id, codec->width, codec->height, codec->pix_fmt, codec->field_order,
           codec->color_range, codec->colorspace, codec->color_trc, codec->sample_aspect_ratio.num,
           codec->sample_aspect_ratio.den, codec->framerate.num, codec->framerate.den,
           track.display_matrix, headers.sequence, headers.parameters, headers.orientation}) {
    kind += text_of(number, " ");
  }
  return kind.append(reinterpret_cast<const char*>(codec->extradata), codec->extradata_size);
}

}  // namespace

DecoderSupply::DecoderSupply(const AVStream& track) : track_(track), own_kind_(new_kind()) {}

DecoderSupply::~DecoderSupply() { decoder_pool::let_go(own_kind_); }

void DecoderSupply::follow(const Splitter& splitter) {
  const Regularity& headers = splitter.regularity();
  const std::lock_guard lock(mutex_);
  if (!splitter.began_closed() || !headers.is_regular || headers.parameters_vary ||
      headers.has_unreadable) {
    kind_ = own_kind_;
  } else if (kind_.empty()) {
    kind_ = kind_of_file(track_, headers.first);
  }
  if (primer_.size() != splitter.primer().size()) {
    primer_ = splitter.primer();
  }
}

std::string DecoderSupply::kind_of(const Decoder::Use& use) const {
  const std::lock_guard lock(mutex_);
  return use.nvdec ? text_of(kind_, " on ", use.nvdec->device_id) : text_of(own_kind_, use.threads);
}

std::shared_ptr<Decoder> DecoderSupply::take_idle(const Decoder::Use& use) const {
  auto idle = std::static_pointer_cast<Decoder>(decoder_pool::take(family_of(use), kind_of(use)));
  if (idle) {
    idle->adopt(use);
  }
  return idle;
}

std::shared_ptr<Decoder> DecoderSupply::open(const Decoder::Use& use, bool primes) const {
  if (use.nvdec) {
    decoder_pool::stop_before_cuda();
    decoder_pool::make_room(Family::kNvdecDecoder);
    if (spare_memory(*use.nvdec) == 0) {
      decoder_pool::close_all();
    }
  }
  auto decoder = std::make_shared<Decoder>(track_, use);
  std::unique_lock lock(mutex_);
  const std::vector<Segment::Item> primer = primes ? primer_ : std::vector<Segment::Item>();
  lock.unlock();
  for (const Segment::Item& item : primer) {
    decoder->send(item.packet());
    decoder->discard_frames();
  }
  return decoder;
}

void DecoderSupply::give_back(std::shared_ptr<Decoder> decoder) const noexcept try {
  if (!decoder->is_fit_for_more()) {
    return;
  }
  decoder->restart();
  decoder->report_to(nullptr, 0);
  if (decoder->is_fit_for_more()) {
    const Decoder::Use use = decoder->use();
    decoder_pool::put(family_of(use), kind_of(use), std::move(decoder));
  }
} catch (const std::exception&) {
  return;
}

}  // namespace cudagray
