#include "command/info.hpp"

#include <charconv>

#include "media/description.hpp"
#include "media/folder.hpp"
#include "media/list_medium.hpp"
#include "media/open_medium.hpp"

namespace cudagray {
namespace {

// FFmpeg's names need no escapes.
std::string json_of(const std::string& name) { return name.empty() ? "null" : '"' + name + '"'; }

std::string json_of(double number) {
  char text[32] = "null";
  return number > 0
             ? std::string(
                   text,
                   std::to_chars(text, std::end(text), number, std::chars_format::general, 15).ptr)
             : text;
}

}  // namespace

std::string info_of(const CommandOptions& options) {
  Reading reading{options.read};
  std::optional<Index> index;
  Description first{};
  if (options.reads_folder) {
    const auto files = std::make_shared<FileList>(FileList::of(pictures_in(options.input)));
    index = open_list(files, options.read, reading)->index({});
    first = describe(*files, options.read);
  } else {
    const Input input = Input::open(options.input);
    const std::unique_ptr<Medium> medium = open_medium(input, reading);
    index = medium->index({});
    first = describe(*medium, reading);
  }
  if (index && !index->damage.empty()) {
    options.read.warn(index->damage);
  }
  const bool has_frames = index && !index->frames.empty();
  return text_of("{\"codec\": ", json_of(first.codec), ", \"width\": ", first.width,
                 ", \"height\": ", first.height, ", \"depth\": ", first.depth,
                 ", \"transfer\": ", json_of(first.transfer),
                 ", \"frames\": ", json_of(has_frames ? double(index->size()) : 0),
                 ", \"fps\": ", json_of(has_frames ? index->fps() : first.frame_rate),
                 ", \"duration\": ", json_of(has_frames ? index->summary.duration : 0), "}\n");
}

}  // namespace cudagray
