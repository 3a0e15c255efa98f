#include "command/options.hpp"

#include <glib.h>

#include <cmath>
#include <iostream>
#include <map>
#include <vector>

#include "core/limits.hpp"
#include "media/selector.hpp"

namespace cudagray {
namespace {

using Kind = OutputType::Kind;

constexpr OutputType kTypes[] = {
    {"png", Kind::kPicture, true}, {"jpg", Kind::kPicture, false}, {"jpeg", Kind::kPicture, false},
    {"pgm", Kind::kPicture, true}, {"mp4", Kind::kVideo, false},   {"mkv", Kind::kVideo, false},
    {"webm", Kind::kVideo, false}, {"raw", Kind::kRaw, true},      {"tif", Kind::kTiff, true},
    {"tiff", Kind::kTiff, true},   {"npy", Kind::kNumPy, true},
};

constexpr struct {
  const char* name;
  char letter;
  const char* value;
  const char* help;
} kValueOptions[] = {
    {"size", 's', "WxH", "Scale to this final size; Wx or xH keeps the shape"},
    {"crop", 0, "WxH+X+Y", "Take this part of the upright picture"},
    {"rotate", 0, "DEGREES", "Turn clockwise by 90, 180 or 270"},
    {"border-value", 0, "N", "The grey of --add-borders, from 0 (default) to 255"},
    {"depth", 'd', "BITS", "8 (default), or 16 for .png, .pgm, .tif, .npy and raw frames"},
    {"start", 0, "SECONDS", "Begin with the first frame at or after this time"},
    {"end", 0, "SECONDS", "Stop before this time"},
    {"fps", 0, "RATE", "Take the first frame at or after each tick of this rate"},
    {"step", 0, "N", "Take every Nth frame"},
    {"frames", 'n', "N", "Stop after N frames"},
    {"type", 't', "ENDING", "Write this type, and take OUTPUT's name as it is"},
    {"timeout", 0, "SECONDS", "Fail if INPUT is silent for so long (default 10; 0 waits)"},
    {"method", 0, "NAME", "Weights for RGB: bt601 (default), bt709, average or videoconvert"},
    {"scale-method", 0, "NAME", "area (default), nearest or bilinear"},
    {"input-range", 0, "NAME", "auto (default), full or limited"},
    {"significant-bits", 0, "N", "How many low bits of 16-bit grey or Bayer are used"},
    {"backend", 0, "NAME", "fastest (default), auto, cuda or cpu"},
    {"n-threads", 0, "N", "Decode and convert on at most N threads (default 0 picks a number)"},
};

constexpr char kSummary[] =
    R"(Converts a picture, a folder of them, a video or a camera to upright grey.

INPUT   a file, a folder, a URL, a V4L2 device, or - for standard input
OUTPUT  NAME.png, .jpg or .pgm   the first frame, or every frame if NAME has %d or %05d
        NAME.tif                 a page for each frame
        NAME.mp4, .mkv or .webm  a video, without sound
        NAME.npy                 a NumPy array of (frames, height, width)
        NAME.raw, or -           raw frames with tight rows
        FOLDER/                  a PNG, or a file of --type, for each picture of a folder)";

std::int64_t number_of(const std::string& option, const std::string& text, std::int64_t least,
                       std::int64_t most) {
  gint64 number = 0;
  if (!g_ascii_string_to_signed(text.c_str(), 10, least, most, &number, nullptr)) {
    throw UsageError("--", option, " takes a number from ", least, " to ", most, ", not \"", text,
                     "\"");
  }
  return number;
}

double real_of(const std::string& option, const std::string& text) {
  char* end = nullptr;
  const double number = g_ascii_strtod(text.c_str(), &end);
  if (text.empty() || *end != 0 || !(number >= 0) || (number == 0 && option == "fps")) {
    throw UsageError("--", option, " takes a number such as 12.5, not \"", text, "\"");
  }
  return number;
}

void parse_size(const std::string& text, ReadOptions& options) {
  const std::size_t cross = text.find('x');
  if (cross == text.npos || text.size() == 1) {
    throw UsageError("--size takes 640x360, 640x or x360, not \"", text, "\"");
  }
  const auto side = [](const std::string& digits) {
    return digits.empty() ? 0 : int(number_of("size", digits, 1, kLongestSide));
  };
  options.width = side(text.substr(0, cross));
  options.height = side(text.substr(cross + 1));
}

Rect crop_of(const std::string& text) {
  g_auto(GStrv) parts = g_regex_split_simple(R"(^([1-9]\d*)x([1-9]\d*)\+(\d+)\+(\d+)\z)",
                                             text.c_str(), G_REGEX_RAW, GRegexMatchFlags{});
  if (g_strv_length(parts) != 6) {
    throw UsageError(
        "--crop takes WxH+X+Y, as in 640x360+100+50, with a W and an H above 0; not \"", text,
        "\"");
  }
  const auto number = [&](int part, int least) {
    return int(number_of("crop", parts[part], least, kLongestSide));
  };
  return {number(3, 0), number(4, 0), number(1, 1), number(2, 1)};
}

OutputType type_named(const std::string& name, const char* demand) {
  for (const OutputType& type : kTypes) {
    if (g_ascii_strcasecmp(type.name, name.c_str()) == 0) {
      return type;
    }
  }
  throw UsageError(demand, " png, jpg, pgm, tif, mp4, mkv, webm, npy or raw");
}

using Values = std::map<std::string, std::string>;

// `names` are in the order of the enumeration.
template <typename Enum>
void choose(const Values::node_type& given, std::initializer_list<const char*> names,
            Enum& choice) {
  if (!given) {
    return;
  }
  std::string list;
  for (int index = 0; const char* name : names) {
    if (given.mapped() == name) {
      choice = Enum(index);
      return;
    }
    list += text_of(index++ > 0 ? ", " : "", name);
  }
  throw UsageError("--", given.key(), " takes one of ", list, "; not \"", given.mapped(), "\"");
}

void parse_selection(Values& values, Selection& selection) try {
  for (const auto& [name, number] :
       {std::pair{"start", &selection.start}, {"end", &selection.end}, {"fps", &selection.fps}}) {
    if (const auto given = values.extract(name)) {
      *number = real_of(name, given.mapped());
    }
  }
  if (const auto step = values.extract("step")) {
    selection.step = number_of("step", step.mapped(), 1, INT64_MAX);
  }
  checked(selection);
} catch (const std::invalid_argument& error) {
  throw UsageError("--", error.what());
}

void parse_geometry(Values& values, ReadOptions& options) {
  if (const auto size = values.extract("size")) {
    parse_size(size.mapped(), options);
  }
  if (const auto crop = values.extract("crop")) {
    options.crop = crop_of(crop.mapped());
  }
  if (const auto rotate = values.extract("rotate")) {
    options.rotate = int(number_of("rotate", rotate.mapped(), -360, 360));
    if (options.rotate % 90 != 0) {
      throw UsageError("--rotate takes a multiple of 90, not \"", rotate.mapped(), "\"");
    }
  }
  if (const auto value = values.extract("border-value")) {
    options.border_value = int(number_of("border-value", value.mapped(), 0, 255));
  }
}

CommandOptions interpret(Values values, CommandOptions options) {
  const auto take = [&](const char* name) { return values.extract(name); };
  parse_geometry(values, options.read);
  parse_selection(values, options.read.selection);
  if (const auto frames = take("frames")) {
    options.most_frames = number_of("frames", frames.mapped(), 1, INT64_MAX);
  }
  if (const auto timeout = take("timeout")) {
    options.read.timeout.seconds = int(number_of("timeout", timeout.mapped(), 0, 1'000'000));
  }
  std::error_code missing;
  const std::filesystem::path output = options.output;
  // One that is missing is to fail by its own name.
  options.reads_folder =
      options.input != "-" &&
      (std::filesystem::is_directory(options.input, missing) ||
       (options.output.ends_with('/') && !std::filesystem::exists(options.input, missing)));
  options.writes_folder =
      options.reads_folder && output != "-" &&
      (!output.has_extension() || std::filesystem::is_directory(output, missing));
  if (options.output.ends_with('/') && !options.reads_folder) {
    throw UsageError("OUTPUT can be a folder only if INPUT is one");
  }
  if (options.writes_folder &&
      (options.read.selection.skips_frames() || std::isfinite(options.read.selection.end))) {
    throw UsageError(
        "frames are selected from one sequence, so give an OUTPUT such as gray/%05d.png");
  }
  if (const auto type = take("type"); type || options.writes_folder) {
    options.type = type_named(type ? type.mapped() : "png", "--type takes");
  } else {
    const std::size_t dot = options.output.rfind('.');
    options.type = type_named(options.output == "-"      ? "raw"
                              : dot == std::string::npos ? ""
                                                         : options.output.substr(dot + 1),
                              "OUTPUT must be -, or end in a dot and");
    if (options.type.kind == Kind::kPicture || options.type.kind == Kind::kTiff) {
      options.numbered = NumberedName::in(options.output);
    }
  }
  if (options.type.kind == Kind::kVideo) {
    options.read.range = Range::kLimited;
  }
  if (const auto depth = take("depth"); depth && depth.mapped() != "8") {
    if (depth.mapped() != "16") {
      throw UsageError("--depth takes 8 or 16, not \"", depth.mapped(), "\"");
    }
    if (!options.type.holds_16_bits) {
      throw UsageError("--depth 16 needs .png, .pgm, .tif, .npy or raw frames");
    }
    options.read.gray_format = &kGray16;
  }
  if (const auto bits = take("significant-bits"); bits && bits.mapped() != "0") {
    options.read.significant_bits = int(number_of("significant-bits", bits.mapped(), 8, 16));
  }
  if (const auto threads = take("n-threads")) {
    options.read.n_threads = int(number_of("n-threads", threads.mapped(), 0, kMostThreads));
  }
  choose(take("method"), {"bt601", "bt709", "average", "videoconvert"}, options.read.method);
  choose(take("scale-method"), {"area", "nearest", "bilinear"}, options.read.scale_method);
  choose(take("input-range"), {"auto", "full", "limited"}, options.read.input_range);
  choose(take("backend"), {"auto", "cuda", "cpu", "fastest"}, options.read.backend);
  return options;
}

}  // namespace

CommandOptions parse_options(int argc, char** argv) {
  gchar* texts[std::size(kValueOptions)] = {};
  gboolean quiet = FALSE;
  gboolean keep_going = FALSE;
  gboolean keyframes = FALSE;
  gboolean mirror = FALSE;
  gboolean add_borders = FALSE;
  gboolean reconnect = FALSE;
  gboolean info = FALSE;
  gboolean verbose = FALSE;
  gboolean version = FALSE;
  g_auto(GStrv) names = nullptr;
  std::vector<GOptionEntry> entries;
  for (const auto& [name, letter, value, help] : kValueOptions) {
    entries.push_back({name, letter, 0, G_OPTION_ARG_STRING, &texts[entries.size()], help, value});
  }
  entries.insert(
      entries.end(),
      {{"mirror", 0, 0, G_OPTION_ARG_NONE, &mirror, "Mirror left to right, after --rotate",
        nullptr},
       {"add-borders", 0, 0, G_OPTION_ARG_NONE, &add_borders,
        "Keep the picture's shape within --size", nullptr},
       {"keyframes", 0, 0, G_OPTION_ARG_NONE, &keyframes, "Take the keyframes alone", nullptr},
       {"reconnect", 0, 0, G_OPTION_ARG_NONE, &reconnect, "Open a camera again whenever it fails",
        nullptr},
       {"info", 0, 0, G_OPTION_ARG_NONE, &info, "Describe INPUT as JSON, and take no OUTPUT",
        nullptr},
       {"keep-going", 0, 0, G_OPTION_ARG_NONE, &keep_going, "Only warn of a cut or damaged input",
        nullptr},
       {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose, "Show the libraries' log", nullptr},
       {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Show no progress or closing line", nullptr},
       {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version", nullptr},
       {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &names, nullptr, "INPUT OUTPUT"},
       {}});
  g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
  g_option_context_set_summary(context, kSummary);
  g_option_context_add_main_entries(context, entries.data(), nullptr);
  if (g_autoptr(GError) error = nullptr; !g_option_context_parse(context, &argc, &argv, &error)) {
    throw UsageError(error->message);
  }
  if (version) {
    std::cout << "cudagray " VERSION << '\n';
    std::exit(0);
  }
  if (names == nullptr || g_strv_length(names) != (info ? 1 : 2)) {
    throw UsageError("expected INPUT ", info ? "alone" : "and OUTPUT", "; see cudagray --help");
  }
  Values values;
  for (std::size_t index = 0; index < std::size(texts); ++index) {
    if (texts[index] != nullptr) {
      values[kValueOptions[index].name] = texts[index];
      g_free(texts[index]);
    }
  }
  CommandOptions options;
  options.input = names[0];
  options.output = info ? "-" : names[1];
  options.shows_info = info;
  options.quiet = quiet;
  options.verbose = verbose;
  options.read.keep_going = keep_going;
  options.read.selection.keyframes = keyframes;
  options.read.mirror = mirror;
  options.read.add_borders = add_borders;
  options.read.reconnects = reconnect;
  return interpret(std::move(values), std::move(options));
}

}  // namespace cudagray
