// An input whose format is known, and the two ways to read it.
#pragma once

#include "media/index.hpp"
#include "media/source.hpp"

namespace cudagray {

// Gives any of an index's frames. It throws WrongIndex, and after any exception must be dropped.
class Seeker {
 public:
  struct Found {
    std::optional<DecodedFrame> frame;  // Without its timing. Only a damaged one may be missing.
    std::optional<std::string> damage = std::nullopt;
  };

  virtual ~Seeker() = default;

  // They must rise. With `reads_ahead`, it gets ready for those behind them.
  virtual void request(std::vector<std::int64_t> frames, bool reads_ahead) = 0;
  // Once for each of them. It is valid until the next call.
  virtual Found next() = 0;
  // The next request will be for other frames, so it need keep nothing for that.
  virtual void rest() {}

  // Once there has been a frame: the source's first, whose size all take, without its pixels.
  [[nodiscard]] const std::optional<DecodedFrame>& first() const { return first_; }
  [[nodiscard]] virtual std::optional<double> share_done() const = 0;

 protected:
  std::optional<DecodedFrame> first_;
};

struct IndexEffort {
  Index::Basis least = Index::Basis::kTable;
  Index::Basis most = Index::Basis::kFrames;
  std::int64_t packets = INT64_MAX;  // It may stop after so many.
};

// What it returns needs the input and the Reading, but may outlive the Medium itself.
class Medium {
 public:
  virtual ~Medium() = default;

  // Every frame in turn.
  virtual std::unique_ptr<Source> play() = 0;
  // None if it cannot seek, or if that effort does not do. It may have no frame.
  virtual std::optional<Index> index(const IndexEffort& /*effort*/) { return std::nullopt; }
  // `index` must be this medium's, and outlive the Seeker.
  virtual std::unique_ptr<Seeker> seek(const Index& /*index*/) { return nullptr; }
};

using OpenMedium = std::function<std::unique_ptr<Medium>(Reading&)>;

}  // namespace cudagray
