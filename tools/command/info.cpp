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
  const std::vector<std::string> files =
      options.reads_folder ? pictures_in(options.input) : std::vector{options.input};
  const Input input = Input::open(files.front());
  Reading reading{options.read};
  const std::unique_ptr<Medium> medium = open_medium(input, reading);
  const auto list = std::make_shared<FileList>(std::vector<ListItem>(files.begin(), files.end()));
  std::optional<Index> index =
      options.reads_folder ? open_list(list, options.read, reading)->index({}) : medium->index({});
  const Description first = describe(*medium, reading);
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
