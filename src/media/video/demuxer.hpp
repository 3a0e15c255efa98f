#pragma once

#include "media/source.hpp"
#include "media/video/log.hpp"
#include "media/video/loss_detector.hpp"
#include "media/video/rewindable.hpp"

namespace cudagray {

struct Packet {
  enum class Role {
    kWanted,
    kPassed,   // Its frame is to come out, but nobody needs the pixels.
    kHidden,   // Its frame is not to come out.
    kContext,  // Nor do its flaws count.
  };

  AVPacket* data;
  // About which frame it holds. It is -1 before the first keyframe.
  std::int64_t frame;
  bool has_hole = false;
  Role role = Role::kWanted;
};

// The packets of an input's one video track. Those that are lost are noted as damage.
class Demuxer {
 public:
  enum class Packets { kParsed, kAsStored };

  // `bytes` is null for a format that makes its own connections. The references must outlive this.
  // `track` is the number of one that the header lists, in the place of the best.
  Demuxer(const Input& input, std::unique_ptr<ByteStream> bytes, const AVInputFormat& format,
          Packets packets, Watchdog& watchdog, Diagnostics& diagnostics,
          std::optional<int> track = {});

  // Valid until the next call. None after the last.
  std::optional<Packet> next();
  // To somewhere near the packet that has this position and this time. Returns whether it could.
  bool seek(std::int64_t position, std::int64_t time);
  // For an MP4's packets as they are stored: whether their data is read from now on.
  void set_reads_data(bool reads_data) { reads_data_ = reads_data; }
  // Throws what has ended the input early, such as a broken connection.
  void check_input() const;

  [[nodiscard]] const Input& input() const { return input_; }
  [[nodiscard]] const Container& container() const { return container_; }
  // It is described well enough for a decoder.
  [[nodiscard]] AVStream& track() const { return *track_; }
  [[nodiscard]] int track_count() const { return int(format_->nb_streams); }
  [[nodiscard]] bool is_live() const;
  [[nodiscard]] bool may_be_endless() const;
  [[nodiscard]] std::optional<double> share_done() const;

 private:
  enum class Fragments { kAllAtFirst, kByTable, kInTurn };  // How those of an MP4 are found.

  std::optional<std::string> open(const AVInputFormat& format, Fragments fragments);
  void look_for_joint(const LogCapture& log);
  void play();
  void recover_fragments(const AVInputFormat& format);
  int open_named(AVIOContext*& opened, const char* name, const AVDictionary* options);
  [[nodiscard]] AVStream* best_track() const;
  void choose(AVStream* track);
  bool read();
  int read_any();
  bool take_packet();
  void finish();
  void note(std::string loss);
  [[nodiscard]] std::optional<std::int64_t> size() const;
  [[nodiscard]] bool is_at_end() const;
  [[nodiscard]] std::int64_t byte_count() const;
  [[nodiscard]] std::int64_t unused_bytes() const;
  [[nodiscard]] bool states_no_length() const;

  const Input& input_;
  Packets packets_;
  std::optional<int> wanted_track_;
  Watchdog& watchdog_;
  Diagnostics& diagnostics_;
  std::unique_ptr<Rewindable> io_;
  Av<AVFormatContext> format_;
  const Container& container_;
  AVStream* track_ = nullptr;
  std::unique_ptr<LossDetector> detector_;
  Av<AVPacket> packet_ = own(av_packet_alloc());
  std::optional<std::string> silence_;  // It has ended the last packet.
  int open_status_ = 0;
  bool has_pause_ = false;  // In an edit list.
  bool is_intra_only_ = false;
  bool reads_data_ = true;
  bool has_packet_ = false;
  bool has_hole_ = false;  // In that packet.
  bool had_keyframe_ = false;
  std::int64_t frames_ = 0;
  std::int64_t used_bytes_ = 0;
};

using OpenDemuxer = std::function<std::unique_ptr<Demuxer>(Diagnostics&, Demuxer::Packets)>;

}  // namespace cudagray
