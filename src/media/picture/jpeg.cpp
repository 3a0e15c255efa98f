// JPEG, by libjpeg-turbo. Its callbacks may not return from an error, so they throw.
#include "media/owner.hpp"
#include "media/picture/picture_file.hpp"

// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace cudagray {
namespace {

constexpr int kErrorsOfKind[] = {JERR_BAD_PRECISION, JERR_SOF_UNSUPPORTED, JERR_IMAGE_TOO_BIG,
                                 JERR_CONVERSION_NOTIMPL, JERR_OUT_OF_MEMORY};
constexpr int kHarmlessWarnings[] = {JWRN_ADOBE_XFORM, JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL,
                                     JWRN_BOGUS_ICC};

class Jpeg final : public PictureFile {
 public:
  explicit Jpeg(PictureInput& input) : input_(input) {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = [](j_common_ptr info) { of(info).fail(); };
    errors_.emit_message = [](j_common_ptr info, int level) { of(info).hear(level); };
    source_.init_source = source_.term_source = [](j_decompress_ptr) {};
    source_.fill_input_buffer = [](j_decompress_ptr info) { return of(info).fill(), TRUE; };
    source_.skip_input_data = [](j_decompress_ptr info, long count) { of(info).skip(count); };
    source_.resync_to_restart = jpeg_resync_to_restart;
  }
  ~Jpeg() override { jpeg_destroy_decompress(&info_); }

  std::vector<std::int64_t> list_pages() override {
    const std::string_view file = whole_if_small(input_.bytes);
    constexpr std::string_view kStart = "\xff\xd8\xff";
    for (std::size_t at = 0; (at = file.find(kStart, at + 1)) != file.npos;) {
      if (file.substr(0, file.find_last_not_of(kPadding, at - 1) + 1).ends_with("\xff\xd9")) {
        const std::size_t tag = file.substr(0, at).find(std::string_view("MPF\0", 4), 4);
        return one_page_if(tag != file.npos && file.substr(tag - 4).starts_with("\xff\xe2"));
      }
    }
    return one_page_if(!file.empty());
  }

  std::optional<DecodedFrame> next() override {
    input_.may_repeat = true;
    jpeg_create_decompress(&info_);
    info_.src = &source_;
    jpeg_save_markers(&info_, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_save_markers(&info_, JPEG_APP0 + 2, UINT16_MAX);
    jpeg_read_header(&info_, TRUE);
    if (info_.num_components == 2 || info_.num_components > 4) {
      throw Failure("its ", info_.num_components, " components are no known colours");
    }
    const Turn turn = read_markers();
    // The luma is the grey of bt601, and the colour is then never decoded.
    if (info_.num_components == 3 && input_.reading.options.method == Method::kBt601) {
      info_.out_color_space = JCS_GRAYSCALE;
    }
    jpeg_calc_output_dimensions(&info_);
    const PixelFormat& format = interleaved(info_.output_components, 8);
    const OutputPlane pixels = input_.canvas.take(format, info_.output_width, info_.output_height);
    JOCTET* profile = nullptr;
    unsigned size = 0;
    const bool is_ink = info_.out_color_space == JCS_CMYK;
    const Owner<JOCTET, std::free> owner(
        is_ink && jpeg_read_icc_profile(&info_, &profile, &size) ? profile : nullptr);
    decode(pixels);
    if (is_ink) {
      inks_to_rgb(pixels, 8, true, as_text(profile, size));
    }
    DecodedFrame frame = view_of(format, pixels);
    frame.turn = turn;
    frame.codec = "jpeg";
    return frame;
  }

 private:
  static Jpeg& of(auto* info) { return *static_cast<Jpeg*>(info->client_data); }

  Turn read_markers() {
    std::optional<Turn> turn;
    for (const auto* marker = info_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view data = as_text(marker->data, marker->data_length);
      if (data.starts_with("Exif") && !turn) {
        turn = turn_by_exif(data);
      } else if (data.starts_with("MPF")) {
        input_.may_repeat = false;  // What follows is this photograph's gain map, depth or preview.
      }
    }
    return turn.value_or(Turn{});
  }

  void decode(OutputPlane pixels) {
    jpeg_start_decompress(&info_);
    while (info_.output_scanline < info_.output_height) {
      JSAMPROW row = pixels.row(int(info_.output_scanline));
      jpeg_read_scanlines(&info_, &row, 1);
    }
    jpeg_finish_decompress(&info_);
    input_.bytes.skip(used());
  }

  [[nodiscard]] std::size_t used() const {
    return lent_.size() - std::min(source_.bytes_in_buffer, lent_.size());
  }

  void fill() {
    input_.bytes.skip(lent_.size());
    lent_ = input_.bytes.peek(1);
    // A file may lack its last marker, but only a single Huffman scan shows that it lacks no more.
    if (lent_.empty() &&
        (info_.input_scan_number == 0 || info_.arith_code || jpeg_has_multiple_scans(&info_))) {
      input_.spoil(kEndsEarly, true);
    }
    const std::string_view bytes = lent_.empty() ? "\xff\xd9" : lent_;
    source_.next_input_byte = reinterpret_cast<const JOCTET*>(bytes.data());
    source_.bytes_in_buffer = bytes.size();
  }

  void skip(std::size_t count) {
    for (; count > source_.bytes_in_buffer; fill()) {
      count -= source_.bytes_in_buffer;
    }
    source_.next_input_byte += count;
    source_.bytes_in_buffer -= count;
  }

  std::string message() {
    char text[JMSG_LENGTH_MAX];
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), text);
    return lent_.empty() && source_.next_input_byte != nullptr ? kEndsEarly : text;
  }

  [[noreturn]] void fail() {
    if (std::ranges::count(kErrorsOfKind, errors_.msg_code) != 0) {
      throw Failure(message());
    }
    throw Damage(message());
  }

  void hear(int level) {
    const bool follows_zeros = lent_.substr(0, used()).ends_with(std::string_view("\0\0\0\0", 4));
    const bool is_stray =
        errors_.msg_code == JWRN_EXTRANEOUS_DATA &&
        (info_.input_scan_number == 0 || errors_.msg_parm.i[0] <= kMostStrayBytes || follows_zeros);
    if (level < 0 && !is_stray && std::ranges::count(kHarmlessWarnings, errors_.msg_code) == 0) {
      input_.spoil(message(), lent_.empty());
    }
  }

  PictureInput& input_;
  std::string_view lent_;  // To the library. It is empty at the file's end.
  jpeg_error_mgr errors_{};
  jpeg_source_mgr source_{};
  jpeg_decompress_struct info_{};
};

}  // namespace

std::unique_ptr<PictureFile> open_jpeg(PictureInput& input) {
  return std::make_unique<Jpeg>(input);
}

}  // namespace cudagray
