// cudagray [OPTION...] INPUT OUTPUT
#include <atomic>
#include <clocale>
#include <csignal>

#include "command/report.hpp"
#include "command/writer.hpp"
#include "media/redact.hpp"

namespace cudagray {
namespace {

namespace fs = std::filesystem;

std::atomic<int> stop_signal = 0;
std::atomic<time_t> stop_time = 0;

// `timeout` and shells can send one request twice, so only a later one ends the command at once.
void note_stop(int number) {
  if (stop_signal == 0) {
    stop_time = time(nullptr);
    stop_signal = number;
  } else if (time(nullptr) > stop_time + 1) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

// Until there is a frame there is nothing to finish, and a signal may simply end the process.
void finish_on_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, note_stop) == SIG_IGN) {
      std::signal(number, SIG_IGN);  // As nohup asked.
    }
  }
}

// A stock element can deadlock as it stops, when all that matters has been said and written.
void exit_soon(int status) {
  static std::atomic<int> exit_status;
  exit_status = status;
  std::signal(SIGALRM, [](int) { _exit(exit_status); });
  alarm(3);
}

// The one that was built or installed with this program, wherever the two now are.
void load_plugin() {
  const fs::path here = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path folder = fs::exists(here / "cudagray-uninstalled")
                              ? "../gst"
                              : fs::path(PLUGIN_DIR).lexically_relative(BIN_DIR);
  const fs::path file = (here / folder / "libgstcudagray.so").lexically_normal();
  g_autoptr(GError) error = nullptr;
  if (fs::exists(file) && !Ref<GstPlugin>(gst_plugin_load_file(file.c_str(), &error))) {
    throw Failure("cannot load the plugin: ", error->message);
  }
}

// Libraries' complaints about a damaged file would bury the line that names the cause.
void log_for_debugging(const char* domain, GLogLevelFlags, const char* text, gpointer) {
  GST_WARNING("%s: %s", domain != nullptr ? domain : "", redact(text).c_str());
}

class Command {
 public:
  explicit Command(const CommandOptions& options)
      : options_(options),
        input_(options.input == "-" ? "standard input" : redact(options.input)),
        output_(options.output == "-" ? "standard output" : redact(options.output)),
        progress_(options.quiet) {}

  // Returns the exit status, which is a shell's for a signal that cut the output short.
  int run() {
    try {
      return convert() ? 0 : 128 + stop_signal;
    } catch (const std::exception& failure) {
      progress_.erase();
      say(failure.what() + rescue());
      writer_.reset();
      return 1;
    }
  }

 private:
  bool convert() {
    Input input = open_input();
    writing([&] { writer_ = Writer::open(options_, input); });
    const bool ended = copy_frames(std::move(input));
    const bool whole = ended || reader_->is_live();
    std::string place = output_;
    writing([&] {
      if (whole) {
        writer_->commit();
      } else if (options_.output != "-") {
        place = writer_->commit_without_replacing();
      }
    });
    progress_.erase();
    for (const std::string& warning : reader_->warnings()) {
      say("warning: " + redact(warning));
    }
    if (!whole || !options_.quiet) {
      say(text_of(whole ? "" : "interrupted: ", progress_.amount(), " in ", place, ", ",
                  progress_.rate(), ", backend ", reader_->backend()));
    }
    return whole;
  }

  [[nodiscard]] Input open_input() const {
    try {
      return Input::open(options_.input);
    } catch (const OpenFailure& failure) {
      throw Failure("cannot read ", input_, ": ", redact(failure.what()));
    }
  }

  // Returns false at a signal.
  bool copy_frames(Input input) {
    reading([&] { reader_ = std::make_unique<Reader>(std::move(input), options_.read); });
    while (progress_.frames() < (writer_->takes_one_frame() ? 1 : options_.most_frames)) {
      Ref<GstSample> frame;
      reading([&] { frame = stop_signal == 0 ? reader_->next() : nullptr; });
      if (!frame) {
        return stop_signal == 0;
      }
      if (progress_.frames() == 0) {
        finish_on_signals();
      }
      writing([&] { writer_->write(frame.get()); });
      progress_.count(frame.get(), *reader_);
    }
    return true;
  }

  // After any failure, frames that cannot be read again are kept. Returns what to tell of them.
  std::string rescue() {
    if (progress_.frames() == 0 || reader_->is_file()) {
      return "";
    }
    const auto [place, has_every_frame] = writer_->set_aside();
    return place.empty()
               ? ""
               : text_of("; kept ", has_every_frame ? progress_.amount() : "what was written",
                         " in ", place);
  }

  template <typename Step>
  void reading(Step step) {
    try {
      step();
    } catch (const std::exception& failure) {
      if (stop_signal != 0) {
        return;  // Ctrl-C also ends whatever feeds a pipe, in the middle of a frame.
      }
      const bool has_advice =
          progress_.frames() > 0 && options_.output != "-" && reader_->is_file();
      throw Failure("cannot convert ", input_, ": ", redact(failure.what()),
                    has_advice
                        ? text_of("; --frames ", progress_.frames(), " converts what comes before")
                        : "");
    }
  }

  template <typename Step>
  void writing(Step step) {
    try {
      step();
    } catch (const std::exception& failure) {
      throw Failure("cannot write ", output_, ": ", failure.what());
    }
  }

  const CommandOptions& options_;
  std::string input_;
  std::string output_;
  Progress progress_;
  std::unique_ptr<Reader> reader_;
  std::unique_ptr<Writer> writer_;
};

}  // namespace
}  // namespace cudagray

int main(int argc, char** argv) try {
  using namespace cudagray;
  std::setlocale(LC_CTYPE, "");
  // A script's background jobs start with SIGINT ignored, and the other two become errors of write.
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  CommandOptions options = parse_options(argc, argv);
  options.read.timeout.interrupted = [] { return stop_signal != 0; };
  gst_init(nullptr, nullptr);
  g_log_set_default_handler(log_for_debugging, nullptr);
  load_plugin();
  check_properties(options.read);
  auto command = std::make_unique<Command>(options);
  const int status = command->run();
  exit_soon(status);
  command.reset();
  if (status > 128) {
    // So that a shell's loop ends too.
    std::signal(stop_signal, SIG_DFL);
    std::raise(stop_signal);
  }
  return status;
} catch (const cudagray::UsageError& error) {
  cudagray::say(cudagray::redact(error.what()));
  return 2;
} catch (const std::exception& error) {
  cudagray::say(error.what());
  return 1;
}
