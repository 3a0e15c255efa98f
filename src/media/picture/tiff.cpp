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
    // libtiff takes a directory that is cut behind its entries for the last one.
    lacks_link_ = !unlisted_ && is_cut_ && TIFFLastDirectory(tiff_.get()) != 0;
  }

  [[nodiscard]] toff_t page_bytes() const {
    return TIFFScanlineSize64(tiff_.get()) *
           tag_of<std::uint32_t>(tiff_.get(), TIFFTAG_IMAGELENGTH);
  }

  // ImageJ puts the other pages' pixels behind the first's, and then their directories, which a
  // large stack or a cut one lacks. A page that was copied out of a stack keeps the description.
  std::optional<std::int64_t> count_unlisted_pages() {
    TIFF* tiff = tiff_.get();
    const char* text = tag_of<const char*>(tiff, TIFFTAG_IMAGEDESCRIPTION);
    const char* count = text != nullptr && std::string_view(text).starts_with("ImageJ=")
                            ? std::strstr(text, "\nimages=")
                            : nullptr;
    const toff_t start = TIFFGetStrileOffset(tiff, 0);
    if (count == nullptr || tag_of<std::uint16_t>(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
        start < TIFFCurrentDirOffset(tiff) ||
        start + page_bytes() + kLongestPadding >= toff_t(size_)) {
      return std::nullopt;
    }
    const long pages =
        std::clamp(std::strtol(std::strchr(count, '=') + 1, nullptr, 10), 1L, long{INT_MAX});
    const Handle second = open("rm");
    TIFFReadDirectory(second.get());  // Even if it fails, it tells where it has looked.
    const bool has_room = TIFFLastDirectory(tiff) != 0 ||
                          TIFFCurrentDirOffset(second.get()) >= start + pages * page_bytes();
    return has_room && pages > 1 ? std::optional(pages - 1) : std::nullopt;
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
