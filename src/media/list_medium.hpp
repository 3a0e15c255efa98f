// Many files as one medium.
#pragma once

#include "media/file_list.hpp"
#include "media/reader.hpp"

namespace cudagray {

// Gives the files' frames in order, and decodes them ahead on the CPU, a file to a thread. A bad
// file is a Failure in its turn. `keep_going` makes that a warning, unless first frames are taken.
// The frames are grey, by `options`. `reading` is to have `options_behind_list`.
std::unique_ptr<Medium> open_list(std::shared_ptr<const FileList> list, const ReadOptions& options,
                                  Reading& reading);
ReadOptions options_behind_list(const ReadOptions& options);

std::unique_ptr<Reader> read_list(FileList list, const ReadOptions& options);

}  // namespace cudagray
