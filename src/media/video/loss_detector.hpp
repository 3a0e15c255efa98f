#pragma once

#include <string>
#include <vector>

#include "media/video/container.hpp"

namespace cudagray {

// Where each run of zeros ends that is longer than a transport packet.
std::vector<std::size_t> ends_of_zeros(std::string_view bytes);
// What a bad sector or an unfinished download leaves.
bool has_hole(const AVPacket& packet, AVCodecID codec);
// Of a sample in an MP4. If the one before it ends in zeros, the hole begins there.
bool begins_in_hole(const AVPacket& sample, AVCodecID codec);

// The message for the user.
std::string loss_at(std::int64_t frame, bool is_at_end, const std::string& cause);

// Finds the losses that a demuxer passes over in silence, by what the container had promised.
class LossDetector {
 public:
  struct End {
    std::int64_t bytes;
    std::int64_t unused_bytes;
    bool is_pipe;
    bool is_unsized_url;
  };

  // The arguments must outlive this.
  LossDetector(const Container& container, const AVFormatContext& format, AVStream& track);

  // For each packet of any track. If video was lost, returns how many packets ago.
  std::optional<int> take(const AVPacket& packet);
  // The demuxer has flagged one of the video's, which a parser may still hold, or passed a hole.
  void suspect_loss(bool is_hole) {
    since_corrupt_ = since_corrupt_.value_or(0);
    suspects_hole_ |= is_hole;
  }
  // Of an MP4 of so many bytes, once all its fragments have been seen.
  [[nodiscard]] std::optional<std::string> check_fragments(std::int64_t bytes) const;
  // After the last packet. Returns what shows that there was more.
  [[nodiscard]] std::optional<std::string> finish(const End& end) const;

  [[nodiscard]] std::int64_t packets() const { return packets_; }
  [[nodiscard]] bool states_length() const { return stated_end_ > 0; }
  // Whether the next packet is one that the header has listed, and so may lie anywhere.
  [[nodiscard]] bool is_within_index() const {
    return container_.length == Container::kIndex && states_length() &&
           packets_ < indexed_at_start_;
  }
  [[nodiscard]] std::optional<double> share_done() const;

 private:
  std::optional<int> follow_corruption(const AVPacket& packet, std::int64_t step);

  const Container& container_;
  const AVFormatContext& format_;
  AVStream& track_;
  int indexed_at_start_;
  double stated_end_ = 0;  // These three are in seconds.
  double reached_ = 0;
  double longest_step_ = 0;
  std::int64_t packets_ = 0;
  std::int64_t last_position_ = 0;
  std::int64_t last_time_ = AV_NOPTS_VALUE;
  std::int64_t usual_step_ = 0;
  std::optional<int> since_corrupt_;
  bool suspects_hole_ = false;
};

}  // namespace cudagray
