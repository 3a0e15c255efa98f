#include "media/random_access.hpp"

#include <numeric>
#include <thread>

#include "media/cursor_cache.hpp"
#include "media/list_medium.hpp"
#include "media/open_medium.hpp"
#include "media/plan.hpp"

namespace cudagray {
namespace {

constexpr char kCannotSeek[] = "it cannot seek; use frames() to read it in order";
constexpr std::chrono::milliseconds kMoment(2);

}  // namespace

RandomAccess::RandomAccess(FileList files, bool is_folder, ReadOptions options)
    : files_(std::make_shared<FileList>(std::move(files))),
      is_folder_(is_folder),
      options_(std::move(options)) {
  options_.keeps_sizes = is_folder;
  if (is_folder) {
    return;
  }
  const Input input = files_->items.front().open(files_->base);
  if ((input.kind != Input::Kind::kFile && input.kind != Input::Kind::kUrl) ||
      input.scheme.demuxer != nullptr || input.name == "-") {
    throw Failure(kCannotSeek);
  }
  path_ = input.path;
}

RandomAccess::~RandomAccess() { close(); }

void RandomAccess::close() { cursor_cache::close_all(this); }

RandomAccess::Knowledge RandomAccess::knowledge() const {
  const auto lock = cursor_cache::lock();
  return known_;
}

void RandomAccess::adopt(const Knowledge& knowledge) {
  const auto lock = cursor_cache::lock();
  known_ = knowledge;
}

std::unique_ptr<Cursor> RandomAccess::open() const {
  auto cursor = std::make_unique<Cursor>(is_folder_ ? options_behind_list(options_) : options_);
  if (is_folder_) {
    cursor->medium = open_list(files_, options_, cursor->reading);
  } else {
    cursor->input = files_->items.front().open(files_->base);
    cursor->medium = open_medium(cursor->input, cursor->reading);
  }
  return cursor;
}

// The index has the stamps of a folder's files, and the fingerprints of a URL's packets.
void RandomAccess::check_stamp() {
  const Stamp now = path_.empty() ? Stamp{} : stamp_of(path_);
  const auto lock = cursor_cache::lock();
  if (known_.stamp.value_or(now) != now) {
    throw Failure(kHasChanged);
  }
  known_.stamp = now;
}

std::shared_ptr<const Index> RandomAccess::index() { return index(Index::Basis::kTable); }

// One thread makes it, and the others wait. In a forked child, that thread may be missing.
std::shared_ptr<const Index> RandomAccess::index(Index::Basis least) {
  for (;; std::this_thread::sleep_for(kMoment)) {
    if (const auto lock = cursor_cache::lock();
        known_.index && known_.index->summary.basis >= least) {
      return known_.index;
    } else if (std::exchange(indexing_process_, getpid()) != getpid()) {
      break;
    }
    if (options_.timeout.interrupted()) {
      throw Interrupted();
    }
  }
  const auto finish = [](RandomAccess* self) {
    const auto lock = cursor_cache::lock();
    self->indexing_process_ = 0;
  };
  std::unique_ptr<RandomAccess, decltype(finish)> indexing(this);
  check_stamp();
  std::optional<Index> made = open()->medium->index({.least = least});
  if (!made || made->frames.empty()) {
    throw Failure(!made ? kCannotSeek : made->damage.empty() ? kHoldsNoFrame : made->damage);
  }
  check_stamp();
  const auto index = std::make_shared<const Index>(std::move(*made));
  adopt({knowledge().stamp, index});
  indexing.reset();  // The warning's receiver may call back.
  if (!index->damage.empty()) {
    options_.warn(index->damage);
  }
  return index;
}

Description RandomAccess::description() {
  if (const auto lock = cursor_cache::lock(); description_) {
    return *description_;
  }
  check_stamp();
  const Description description = describe(*files_, options_);
  const auto lock = cursor_cache::lock();
  return *(description_ = description);
}

Batch RandomAccess::read(std::span<const std::int64_t> frames) try {
  std::vector<std::size_t> places(frames.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](std::size_t place) { return frames[place]; });
  const std::int64_t lowest = frames[places.front()];
  const std::int64_t highest = frames[places.back()];
  for (std::shared_ptr<const Index> known = index();;) {
    if (lowest < 0 || highest >= known->size()) {
      throw std::out_of_range(
          text_of("frame ", lowest < 0 ? lowest : highest, " is not among the ", known->size()));
    }
    check_stamp();
    std::unique_ptr<Cursor> cursor = cursor_cache::take(this, lowest);
    const bool was_open = cursor && cursor->index == known;
    if (!was_open) {
      cursor = open();
      cursor->index = known;
      cursor->converter = std::make_unique<GrayConverter>(cursor->reading);
      cursor->seeker = cursor->medium->seek(*known);
    }
    auto lock = cursor_cache::lock();
    const bool is_in_loop = goes_on(*known, was_open ? cursor->last_frame : last_frame_, lowest);
    last_frame_ = highest;
    lock.unlock();
    try {
      Batch batch = read(*cursor, frames, places, is_in_loop);
      check_stamp();
      if (!is_in_loop) {
        cursor->seeker->rest();
      }
      cursor->last_frame = highest;
      cursor->reads_ahead = is_in_loop;
      cursor_cache::put(this, std::move(cursor));
      return batch;
    } catch (const WrongIndex&) {
      if (known->summary.basis == Index::Basis::kFrames) {
        throw Failure("its frames are not decoded as they were");
      }
      known = index(Index::Basis(int(known->summary.basis) + 1));
    } catch (const Failure&) {
      check_stamp();
      // A server closes a connection that is idle.
      if (!was_open || cursor->input.kind != Input::Kind::kUrl) {
        throw;
      }
    }
  }
} catch (const std::bad_alloc&) {
  throw Failure(kNoMemory);
}

// `places` are those of the frames, from the lowest to the highest.
Batch RandomAccess::read(Cursor& cursor, std::span<const std::int64_t> frames,
                         const std::vector<std::size_t>& places, bool reads_ahead) {
  std::vector<std::int64_t> rising;
  for (const std::size_t place : places) {
    if (rising.empty() || rising.back() != frames[place]) {
      rising.push_back(frames[place]);
    }
  }
  cursor.reading.watchdog.reset();
  cursor.reading.watchdog.resume();
  cursor.seeker->request(rising, reads_ahead);
  Batch batch;
  std::optional<std::string> first_damage;
  for (auto place = places.begin(); const std::int64_t number : rising) {
    cursor.reading.watchdog.reset();
    cursor.reading.watchdog.check();
    const auto [frame, damage] = cursor.seeker->next();
    if (!frame || (damage && !options_.keep_going)) {
      throw Damage("frame ", number, ": ", damage.value_or(""));
    }
    first_damage = first_damage ? first_damage : damage;
    if (!batch.first.owner) {
      batch.first = cursor.converter->take_block(*frame, cursor.seeker->first(), frames.size());
      batch.first.path = frame->path ? frame->path : cursor.input.file_name();
      batch.transforms.resize(frames.size());
    }
    for (; place != places.end() && frames[*place] == number; ++place) {
      batch.transforms[*place] = cursor.converter->convert(*frame, batch.place(*place));
    }
  }
  cursor.converter->finish_block();
  for (const std::int64_t number : frames) {
    batch.timestamps.push_back(cursor.index->frames[number].timestamp);
    batch.indices.push_back(number);
  }
  if (first_damage) {
    options_.warn(*first_damage);
  }
  return batch;
}

}  // namespace cudagray
