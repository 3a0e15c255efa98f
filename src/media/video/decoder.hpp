#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "media/video/demuxer.hpp"
#include "media/video/log.hpp"
#include "media/video/replay.hpp"
#include "media/video/syntax.hpp"

namespace cudagray {

// Until H.264's decoder has given so many from a start that is not closed, a drain may lose frames.
inline constexpr std::int64_t kFramesToRecover = 32;

// Decodes a track's packets, on NVDEC where that gives the CPU's bytes. It knows nothing of where
// they come from. It tells of what it cannot decode.
class Decoder {
 public:
  // How many frames it may hold back, to decode several at once.
  enum class Delay { kNone, kShort, kAny };

  // What it needs of a track, which it may outlive.
  struct Track {
    explicit Track(const AVStream& stream);

    std::shared_ptr<AVCodecParameters> parameters;
    bool has_alpha;
    std::uint32_t display_matrix;  // A checksum, or 0.
  };

  struct Use {
    Delay delay;
    int threads;                   // On the CPU.
    std::optional<Context> nvdec;  // The GPU to try first.
  };

  struct Flaw {
    std::int64_t frame;  // About the first that it spoils, in a loop over all.
    std::int64_t pts;    // Of its packet, or negative if that is not known.
    std::string cause;
  };
  using OnFlaw = std::function<void(const Flaw&)>;

  Decoder(Track track, Use use);
  ~Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  // These two are for one that is new or restarted. `on_flaw` is called on any of its threads, and
  // so many frames come before its next.
  void report_to(OnFlaw on_flaw, std::int64_t frames);
  void adopt(const Use& use);

  // Only when `receive` has given nothing. The packets' `pts` must rise from 0. None is the end,
  // after which it gives what it holds.
  void send(const std::optional<Packet>& packet);
  // Valid until the next call, and complete. It has its packet's `pts`. Null if it has none now.
  AVFrame* receive();
  void discard_frames();
  // Drops what it holds, to go on from a keyframe, with any `pts`. Frames that are shown before
  // that keyframe may come out spoiled.
  void restart();

  [[nodiscard]] const Use& use() const { return use_; }
  [[nodiscard]] bool is_on_nvdec() const { return place_ == Place::kNvdec; }
  // It is where it was asked to be, and no damage can have left anything in it.
  [[nodiscard]] bool is_fit_for_more() const {
    return is_on_nvdec() == use_.nvdec.has_value() && !had_flaw_;
  }

  // What the samples of NVDEC's frame are, and GRAY8 for mono H.264, which comes as 4:2:0.
  [[nodiscard]] AVPixelFormat coded_format_at(std::int64_t pts) const;
  // In frames a second, or 0 if the stream states none.
  [[nodiscard]] double coded_rate() const {
    return codec_->framerate.num > 0 && codec_->framerate.den > 0 ? av_q2d(codec_->framerate) : 0;
  }

 private:
  // For the messages about one packet.
  struct Listener final : DecoderListener {
    void hear(int level, const std::string& text) override;

    Decoder* decoder = nullptr;
    std::int64_t pts = 0;
    std::int64_t frame = -1;
    int reordered = 0;
  };

  // FFmpeg cannot take one decoder from NVDEC to the CPU: that of H.265 crashes, and that of VP9
  // lacks its references. So when NVDEC refuses, we drain that decoder and open another.
  enum class Place { kNvdec, kLeavingNvdec, kCpu };

  // Until a capture that begins between keyframes has given a frame, errors are no damage.
  [[nodiscard]] bool has_begun() const { return began_at_keyframe_ || frames_ > 0; }
  void open(Place place);
  bool open_nvdec();
  AVPixelFormat choose_format(const AVPixelFormat* offered);
  bool begins_new_sequence(const PacketSyntax& syntax);
  [[nodiscard]] bool can_push() const;
  void pass_on(const Packet& packet);
  void decode(const Packet& packet);
  void flush();
  bool move_on();
  void note_format(std::int64_t pts, AVPixelFormat format);
  void note(int status, const LogCapture& log);
  void report(const Flaw& flaw);

  Track track_;
  Use use_;
  OnFlaw on_flaw_;
  std::atomic<bool> had_flaw_ = false;
  std::string last_error_ = "its decoder is stuck";
  std::array<Listener, 64> listeners_;  // More than the packets that threads hold at a time.
  std::int64_t packets_ = 0;
  std::int64_t frames_ = 0;
  bool began_at_keyframe_ = false;
  bool is_at_keyframe_ = false;
  Place place_ = Place::kCpu;
  std::optional<bool> was_on_device_;          // The last frame.
  std::atomic<bool> is_trying_nvdec_ = false;  // Its refusal is logged as an error.
  Replay replay_;
  std::optional<SyntaxReader> syntax_;
  std::optional<std::uint32_t> sequence_;  // The checksum of its header.
  bool needs_chroma_ = false;  // Once true it stays so, as earlier packets may be replayed.
  Av<AVPacket> renewing_;      // It waits for a new decoder.
  Packet renewed_{};
  bool was_restarted_ = false;
  Av<AVPacket> last_idr_;
  int pushes_left_ = 0;
  bool has_ended_ = false;
  bool owes_flush_ = false;  // Unless a closed group comes next.
  // By the `pts` from which each holds, as decoding runs ahead of the frames that come out.
  std::map<std::int64_t, AVPixelFormat> coded_formats_{{INT64_MIN, AV_PIX_FMT_NONE}};
  mutable std::mutex formats_mutex_;
  std::unique_ptr<NvdecContext> nvdec_;
  Av<AVCodecContext> codec_;
  Av<AVPacket> packet_ = own(av_packet_alloc());
  Av<AVFrame> frame_ = own(av_frame_alloc());
};

}  // namespace cudagray
