// Which of a TIFF's directories are its pages, by libtiff.
#include <cstring>

#include "media/owner.hpp"
#include "media/picture/picture_file.hpp"
#include "media/picture/tiff_page.hpp"
#include "media/video/messages.hpp"

namespace cudagray {
namespace {

constexpr std::string_view kWarningOfUnnamedSamples = "Defining non-color channels as ExtraSamples";
constexpr std::int64_t kLongestPadding = 16;

// Decoders make up what they cannot read, and only warn of it.
bool tells_of_damage(std::string_view warning) {
  constexpr std::string_view kJpeg = "Corrupt JPEG data: ";
  constexpr std::string_view kOthers[] = {"Premature", "Line length mismatch", "buffer overrun"};
  if (!warning.starts_with(kJpeg)) {
    return holds_any(warning, kOthers);
  }
  const long stray_bytes = std::strtol(&warning[kJpeg.size()], nullptr, 10);
  return stray_bytes == 0 || stray_bytes > kMostStrayBytes;
}

bool is_preview(TIFF* tiff) {
  return (tag_of<std::uint32_t>(tiff, TIFFTAG_SUBFILETYPE) &
          (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
}

// What follows `key` in the description, or null.
const char* described(TIFF* tiff, std::string_view start, std::string_view key) {
  const char* text = "";
  TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
  const std::string_view all = text;
  const std::size_t at = all.starts_with(start) ? all.find(key) : all.npos;
  return at != all.npos ? text + at + key.size() : nullptr;
}

// These three say how many pages a directory stands for, or 0 if it is another writer's.
double pages_by_imagej(TIFF* tiff) {
  const char* count = described(tiff, "ImageJ=", "\nimages=");
  return count != nullptr ? double(std::strtol(count, nullptr, 10)) : 0;
}

double pages_by_tifffile(TIFF* tiff) {
  const char* shape = described(tiff, "{", R"("shape": )");
  if (shape == nullptr || described(tiff, "{", R"("truncated": true)") == nullptr) {
    return 0;
  }
  double samples = 1;
  for (char* end = nullptr; *shape == '[' || *shape == ','; shape = end) {
    samples *= double(std::strtol(shape + 1, &end, 10));
  }
  return samples / tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH) /
         tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH) /
         tag_of<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
}

double pages_by_metamorph(TIFF* tiff) {
  constexpr std::uint32_t kPlanes = 33629;  // UIC2, which has a value for each.
  const TIFFField* field = TIFFFindField(tiff, kPlanes, TIFF_ANY);
  std::uint32_t count = 0;
  if (const void* values = nullptr; field != nullptr && TIFFFieldIsAnonymous(field) != 0) {
    TIFFGetField(tiff, kPlanes, &count, &values);
  }
  return count;
}

class Tiff final : public PictureFile {
 public:
  explicit Tiff(PictureInput& input) : input_(input), size_(input.bytes.make_seekable()) {
    input.has_pages = true;
  }

  std::optional<DecodedFrame> next() override {
    Handle child;
    if (TIFF* page = std::exchange(is_at_page_, false) ? tiff_.get() : find_page(child)) {
      return decode(page);
    }
    if (had_page_) {
      return std::nullopt;
    }
    return decode(open("rm").get());  // A preview that was saved by itself.
  }

  // A bookmark is the place of a page's directory, or the shift of one that has none.
  std::vector<std::int64_t> list_pages() override {
    std::vector<std::int64_t> bookmarks;
    try {
      for (Handle child; TIFF* page = find_page(child);) {
        require(!unlisted_ ||
                TIFFGetStrileOffset(page, 0) + shift_ + page_bytes() <= toff_t(size_));
        bookmarks.push_back(std::int64_t(unlisted_ ? shift_ : TIFFCurrentDirOffset(page)));
      }
    } catch (const Damage& damage) {
      input_.damage = unlisted_ ? kEndsEarly : damage.what();
    }
    return bookmarks;
  }

  void go_to(std::int64_t bookmark) override {
    if (!tiff_) {
      advance();
    }
    if (unlisted_) {
      shift_ = bookmark;
    } else {
      guesses_alpha_ = false;
      require(TIFFSetSubDirectory(tiff_.get(), bookmark) != 0);
    }
    is_at_page_ = true;
  }

  [[nodiscard]] bool has_next() const override {
    return unlisted_ ? *unlisted_ > 0
                     : !tiff_ || lacks_link_ || TIFFLastDirectory(tiff_.get()) == 0;
  }

 private:
  using Handle = Owner<TIFF, TIFFClose>;

  static Tiff& of(void* self) { return *static_cast<Tiff*>(self); }

  Handle open(const char* mode) {
    const Owner<TIFFOpenOptions, TIFFOpenOptionsFree> options(TIFFOpenOptionsAlloc());
    if (!options) {
      throw std::bad_alloc();
    }
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), hear<true>, this);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), hear<false>, this);
    position_ = 0;
    Handle tiff(TIFFClientOpenExt(
        "TIFF", mode, this,
        [](void* self, void* room, tmsize_t size) { return of(self).read(room, size); },
        [](void*, void*, tmsize_t) { return tmsize_t{-1}; },
        [](void* self, toff_t offset, int) { return of(self).position_ = offset; },
        [](void*) { return 0; }, [](void* self) { return toff_t(of(self).size_); }, nullptr,
        nullptr, options.get()));
    require(tiff != nullptr);
    return tiff;
  }

  // Null after the last. It may be `child`.
  TIFF* find_page(Handle& child) {
    for (child.reset(); has_next(); child.reset()) {
      advance();
      if (TIFF* page = is_preview(tiff_.get()) ? (child = open_child()).get() : tiff_.get()) {
        return page;
      }
    }
    return nullptr;
  }

  void advance() {
    require(!lacks_link_);
    error_[0] = 0;
    is_cut_ = false;
    if (!tiff_) {
      tiff_ = open("rm");
      unlisted_ = count_unlisted_pages();
    } else if (unlisted_) {
      --*unlisted_;
      shift_ += page_bytes();
    } else {
      guesses_alpha_ = false;
      require(TIFFReadDirectory(tiff_.get()) != 0);
    }
    const bool is_alone =
        TIFFCurrentDirectory(tiff_.get()) == 0 && TIFFLastDirectory(tiff_.get()) != 0;
    if (!is_alone && pages_by_tifffile(tiff_.get()) > 1) {
      throw Failure("it has other pages beside a stack with one directory, which cannot be read");
    }
    // libtiff takes a directory that is cut behind its entries for the last one.
    lacks_link_ = !unlisted_ && is_cut_ && TIFFLastDirectory(tiff_.get()) != 0;
  }

  [[nodiscard]] toff_t page_bytes() const {
    TIFF* tiff = tiff_.get();
    const bool has_planes =
        tag_of<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    return TIFFIsTiled(tiff) != 0
               ? TIFFTileSize64(tiff) * TIFFNumberOfTiles(tiff)
               : TIFFScanlineSize64(tiff) * tag_of<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH) *
                     (has_planes ? tag_of<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL) : 1);
  }

  // These writers put the other pages' pixels behind the first's. Only ImageJ adds directories,
  // which a large stack or a cut one lacks. A page that was copied out keeps the description.
  std::optional<std::int64_t> count_unlisted_pages() {
    TIFF* tiff = tiff_.get();
    const auto pages = std::int64_t(std::min<double>(
        std::max({1.0, pages_by_imagej(tiff), pages_by_tifffile(tiff), pages_by_metamorph(tiff)}),
        INT_MAX));
    const bool is_packed = tag_of<std::uint16_t>(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_NONE;
    const bool is_last = TIFFLastDirectory(tiff) != 0;
    if (is_packed && is_last && pages_by_metamorph(tiff) > 1) {
      throw Failure("it is a compressed MetaMorph stack, which cannot be read");
    }
    if (pages == 1 || is_packed) {
      return std::nullopt;
    }
    const toff_t start = TIFFGetStrileOffset(tiff, 0);
    const toff_t end = start + pages * page_bytes();
    if (const toff_t directory = TIFFCurrentDirOffset(tiff); directory > start) {
      return is_last && directory >= end ? std::optional(pages - 1) : std::nullopt;
    }
    const Handle second = open("rm");
    TIFFReadDirectory(second.get());  // Even if it fails, it tells where it has looked.
    const bool has_room = start + page_bytes() + kLongestPadding < toff_t(size_) &&
                          (is_last || TIFFCurrentDirOffset(second.get()) >= end);
    return has_room ? std::optional(pages - 1) : std::nullopt;
  }

  // The picture that a preview stands in front of. Its own handle keeps the place among the pages.
  Handle open_child() {
    std::uint16_t count = 0;
    const toff_t* offsets = nullptr;
    TIFFGetField(tiff_.get(), TIFFTAG_SUBIFD, &count, &offsets);
    for (const toff_t offset : std::span(offsets, count)) {
      Handle child = open("rmh");
      require(TIFFSetSubDirectory(child.get(), offset) != 0);
      if (!is_preview(child.get())) {
        return child;
      }
    }
    return nullptr;
  }

  DecodedFrame decode(TIFF* tiff) {
    had_page_ = true;
    error_[0] = 0;  // What was said of its tags leaves the pixels right.
    is_cut_ = false;
    const auto spoil = [&] { input_.spoil(cause(), is_cut_ || !has_next()); };
    DecodedFrame frame = page_.decode(tiff, guesses_alpha_, spoil);
    frame.codec = "tiff";
    if (error_[0] != 0) {
      spoil();
    }
    unlisted_ = unlisted_ && is_cut_ ? 0 : unlisted_;
    return frame;
  }

  [[nodiscard]] std::string cause() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    return is_cut_ ? kEndsEarly : error_[0] != 0 ? error_ : "its data is not valid";
  }

  void require(bool succeeded) const {
    if (!succeeded) {
      throw Damage(lacks_link_ ? kEndsEarly : cause());
    }
  }

  // No exception may pass through libtiff, which would not free what it holds.
  tmsize_t read(void* room, tmsize_t size) try {
    const auto count = tmsize_t(
        input_.bytes.read_at(std::int64_t(std::min<toff_t>(position_ + shift_, INT64_MAX / 2)),
                             {static_cast<char*>(room), std::size_t(size)}));
    position_ += count;
    is_cut_ = is_cut_ || count < size;
    return count;
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    return -1;
  }

  template <bool kIsError>
  static int hear(TIFF* /*tiff*/, void* opaque, const char* /*module*/, const char* format,
                  va_list arguments) {
    Tiff& self = of(opaque);
    char text[sizeof error_];
    std::vsnprintf(text, sizeof text, format, arguments);
    if (self.error_[0] == 0 && (kIsError || tells_of_damage(text))) {
      std::ranges::copy(text, self.error_);
    }
    self.guesses_alpha_ |=
        std::string_view(text).find(kWarningOfUnnamedSamples) != std::string::npos;
    return 1;
  }

  PictureInput& input_;
  std::int64_t size_;
  toff_t position_ = 0;
  std::optional<std::int64_t>
      unlisted_;      // The pages still to come, if they go by the first directory.
  toff_t shift_ = 0;  // From the first page's pixels to those of such a page.
  bool is_at_page_ = false;
  bool had_page_ = false;
  bool lacks_link_ = false;
  bool guesses_alpha_ = false;
  bool is_cut_ = false;
  char error_[256] = "";
  std::exception_ptr failure_;
  TiffPage page_;
  Handle tiff_;
};

}  // namespace

std::unique_ptr<PictureFile> open_tiff(PictureInput& input) {
  return std::make_unique<Tiff>(input);
}

}  // namespace cudagray
