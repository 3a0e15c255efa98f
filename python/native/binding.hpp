// What the classes of cudagray._frames share.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "media/errors.hpp"
#include "media/file_list.hpp"
#include "media/redact.hpp"
#include "native/gil.hpp"
#include "native/gpu_frames.hpp"

namespace cudagray {

namespace nb = nanobind;

// A forked child has none of its parent's threads, and perhaps their locks.
class Maker {
 public:
  [[nodiscard]] bool is_elsewhere() const { return process_ != getpid(); }

  void require_here() const {
    if (is_elsewhere()) {
      throw Failure("it was opened before this process was forked; call frames() in the worker");
    }
  }

 private:
  pid_t process_ = getpid();
};

// A file's name need not be UTF-8.
inline nb::object decoded(const std::string& text) {
  return nb::steal(PyUnicode_DecodeFSDefault(text.c_str()));
}

inline nb::object redacted(std::string_view text) { return decoded(redact(text)); }

inline nb::list redacted(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) {
    list.append(redacted(text));
  }
  return list;
}

// A name, and the file's contents if it is in memory, or None.
using Item = std::pair<nb::bytes, nb::object>;

inline ListItem item_of(const Item& item) {
  if (item.second.is_none()) {
    return ListItem(item.first.c_str());
  }
  const auto bytes = nb::cast<nb::bytes>(item.second);
  return ListItem(item.first.c_str(), std::make_shared<std::string>(bytes.c_str(), bytes.size()));
}

inline FileList list_of(const std::vector<Item>& items) {
  if (items.empty()) {
    throw nb::value_error("a list needs at least one file");
  }
  FileList list;
  std::ranges::transform(items, std::back_inserter(list.items), item_of);
  return list;
}

// The core reports its failures as standard errors, and only our own types are translated.
auto without_gil(const auto& work) try {
  const WithoutGil unlocked;
  return work();
} catch (const Failure&) {
  throw;
} catch (const std::exception& error) {
  throw Failure(error.what());
}

// Its pixels, one frame's height and width, its timestamps, its indices, its first frame's path and
// the bytes of its transforms. `lender` is that of a batch on a GPU.
nb::tuple tuple_of(const Batch& batch, GpuFrames* lender);

void bind_pixels(nb::module_& module, nb::handle failure);
void bind_video(nb::module_& module);

}  // namespace cudagray
