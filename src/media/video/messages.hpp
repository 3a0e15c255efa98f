// What FFmpeg's messages say of the frames. An error means damage unless it is listed here.
#pragma once

#include <algorithm>
#include <string_view>

namespace cudagray {

// These are about metadata, or about slips that leave every frame right.
inline constexpr std::string_view kHarmlessErrors[] = {
    "AMF_",
    "unsupported amf type",
    "Keyframe index parsing failed",
    "SEI",
    "VUI",
    "in buffering period",
    "APP fields",
    "mmco: unref short failure",
    "number of reference frames",
    "illegal short term buffer state",
};

// The frames behind a stream's first keyframe may refer to some before it, in an open group.
inline constexpr std::string_view kHarmlessErrorsAtStart[] = {
    "co located POCs unavailable",
    "eference picture",
    "first frame is no keyframe",
    "Invalid frame dimensions 0x0",
};

// Demuxers' formats of messages that tell of loss without being errors.
inline constexpr std::string_view kWarningsOfLoss[] = {
    "RTP: missed", "Dequeued v4l2 buffer", "freeing incomplete packet", "segments ahead, expired"};

// These tell of bytes that a demuxer steps over. Frames are among them only if more frames follow.
inline constexpr std::string_view kNotesOfSkipping[] = {"Unknown entry", "beyond end of segment",
                                                        "duplicated MOOV"};

bool holds_any(std::string_view message, const auto& parts) {
  return std::ranges::any_of(parts, [&](auto part) { return message.find(part) != message.npos; });
}

}  // namespace cudagray
