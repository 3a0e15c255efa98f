// What FFmpeg may open on an input's behalf.
#pragma once

#include <filesystem>

#include "media/input.hpp"
#include "media/video/ffmpeg.hpp"
#include "media/watchdog.hpp"

namespace cudagray {

// What FFmpeg is told a local playlist is called, so that it resolves names against no folder.
inline constexpr char kPlaylistName[] = ".playlist.m3u8";

AVIOInterruptCB interrupt_at(Watchdog& watchdog);

// With the scheme's protocols alone, and a checked certificate. These two return FFmpeg's status.
int open_url(AVIOContext*& opened, const std::string& url, const Scheme& scheme, Watchdog& watchdog,
             const AVDictionary* options = nullptr);

// Throws the kind of Failure that a status from opening a URL calls for.
[[noreturn]] void fail_to_connect(int status, const std::string& cause);

// For a name that an input holds. A playlist at a URL may name others of its scheme's protocols,
// and a local one the files in its own folder or below.
int open_named_in(const Input& input, AVIOContext*& opened, const std::string& name,
                  Watchdog& watchdog, const AVDictionary* options);

// A file counts as a playlist only if it is called one, so a video cannot turn out to be a list.
bool may_be_playlist(const Input& input);

}  // namespace cudagray
