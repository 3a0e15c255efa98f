// The public header's classes, over the Reader and RandomAccess.
#include <iostream>

#include "core/views.hpp"
#include "media/folder.hpp"
#include "media/list_medium.hpp"
#include "media/random_access.hpp"
#include "media/redact.hpp"

namespace cudagray::media {
namespace {

ReadOptions options_of(const Options& given, const std::string& name) {
  const auto* const* format = std::ranges::find_if(kGrayFormats, [&](const PixelFormat* gray) {
    return gray->depth == given.depth && gray->is_float == given.is_float;
  });
  if (std::min({given.width, given.height, given.timeout}) < 0 ||
      std::max(given.width, given.height) > kLongestSide || format == std::end(kGrayFormats)) {
    throw std::invalid_argument(
        text_of("a side is from 0 to ", kLongestSide,
                ", depth 8 or 16, or with is_float 16 or 32, and timeout from 0"));
  }
  check_options(given.formula, **format);
  ReadOptions options;
  static_cast<cudagray::Options&>(options) = given.formula;
  options.width = given.width;
  options.height = given.height;
  options.gray_format = *format;
  options.backend = given.gpu ? Backend::kFastest : Backend::kCpu;
  options.device_id = given.gpu;
  options.timeout.seconds = given.timeout;
  options.keep_going = given.keep_going;
  options.reconnects = given.reconnect;
  options.warn = [warn = given.warn, name](const std::string& text) {
    const std::string line = text_of(name, ": ", redact(text));
    warn ? warn(line) : void(std::cerr << text_of("cudagray: warning: ", line, "\n"));
  };
  return options;
}

bool is_folder(const std::string& source) {
  std::error_code missing;
  return source != "-" && std::filesystem::is_directory(source, missing);
}

FileList files_of(const std::string& source) {
  return FileList::of(is_folder(source) ? pictures_in(source) : std::vector{source});
}

auto reading(const std::string& name, const auto& work) try {
  return work();
} catch (const std::out_of_range&) {
  throw;
} catch (const std::exception& failure) {
  throw std::runtime_error(text_of("cannot read ", name, ": ", redact(failure.what())));
}

Frames frames_of(Batch batch) {
  const OutputPlane& plane = batch.first.plane;
  return {{std::move(batch.first.owner), plane.data},
          plane.shape.width,
          plane.shape.height,
          8 * plane.shape.pixel_size,
          batch.first.device_id ? Location::kDevice : Location::kHost,
          std::move(batch.timestamps),
          std::move(batch.indices),
          std::move(batch.transforms),
          batch.first.is_float};
}

}  // namespace

struct Reader::State {
  std::string name;
  Input input{};
  std::unique_ptr<cudagray::Reader> reader = nullptr;
};

Reader::Reader(const std::string& source, const Options& options, const Selection& selection)
    : state_(new State{redact(source)}, [](State* state) { delete state; }) {
  ReadOptions own = options_of(options, state_->name);
  own.selection = checked(selection);
  own.keeps_sizes = is_folder(source);
  state_->reader = reading(state_->name, [&] {
    if (own.keeps_sizes) {
      return read_list(files_of(source), own);
    }
    state_->input = Input::open(source);
    return std::make_unique<cudagray::Reader>(state_->input, own);
  });
}

Frames Reader::next(std::size_t count) {
  if (count == 0) {
    throw std::invalid_argument("a batch needs at least one frame");
  }
  std::optional<Batch> batch = reading(state_->name, [&] { return state_->reader->next(count); });
  return batch ? frames_of(std::move(*batch)) : Frames{};
}

struct Video::State {
  State(const std::string& source, const ReadOptions& options)
      : name(redact(source)), access(files_of(source), is_folder(source), options) {}

  std::shared_ptr<const Index> index() {
    return reading(name, [&] { return access.index(); });
  }

  std::string name;
  RandomAccess access;
};

Video::Video(const std::string& source, const Options& options) {
  const ReadOptions own = options_of(options, redact(source));
  state_ = reading(redact(source), [&] { return std::make_shared<State>(source, own); });
}

Video::Info Video::info() const {
  const Description all = reading(state_->name, [&] { return state_->access.description(); });
  return {all.codec, all.width, all.height, all.depth, all.transfer};
}

std::int64_t Video::size() const { return state_->index()->size(); }
double Video::fps() const { return state_->index()->fps(); }
double Video::duration() const { return state_->index()->summary.duration; }
std::vector<double> Video::timestamps() const { return state_->index()->timestamps(); }
std::int64_t Video::index_at(double seconds) const {
  return state_->index()->require_frame_at(seconds);
}

Frames Video::read(const std::vector<std::int64_t>& indices) const {
  return indices.empty()
             ? Frames{}
             : frames_of(reading(state_->name, [&] { return state_->access.read(indices); }));
}

}  // namespace cudagray::media
