#pragma once

#include "media/video/decoder.hpp"
#include "media/video/decoder_pool.hpp"
#include "media/video/splitter.hpp"

namespace cudagray {

// One track's decoders, from the process's pool or new. Those on NVDEC pass between files of one
// kind. Software decoders are cheap, and remember more, so they stay with their track.
class DecoderSupply {
 public:
  // `track` must outlive this.
  explicit DecoderSupply(const AVStream& track);
  ~DecoderSupply();
  DecoderSupply(const DecoderSupply&) = delete;
  DecoderSupply& operator=(const DecoderSupply&) = delete;

  // After each packet that it has taken.
  void follow(const Splitter& splitter);

  // Any thread may call the rest. Null if none is idle.
  std::shared_ptr<Decoder> take_idle(const Decoder::Use& use) const;
  // With `primes`, it is made ready for any segment, and not only for the track's first.
  std::shared_ptr<Decoder> open(const Decoder::Use& use, bool primes) const;
  // It is closed unless it is fit for more.
  void give_back(std::shared_ptr<Decoder> decoder) const noexcept;

 private:
  [[nodiscard]] std::string kind_of(const Decoder::Use& use) const;

  const Decoder::Track track_;
  const std::string own_kind_;

  mutable std::mutex mutex_;
  std::string kind_;  // That of other files too, for as long as the headers allow.
  std::vector<Segment::Item> primer_;
};

}  // namespace cudagray
