// cudagray [OPTION...] INPUT OUTPUT
#include <atomic>
#include <clocale>
#include <csignal>

#include "command/folder_job.hpp"
#include "command/info.hpp"
#include "command/report.hpp"
#include "command/writer.hpp"
#include "media/folder.hpp"
#include "media/list_medium.hpp"
#include "media/redact.hpp"
#include "media/video/log.hpp"

namespace cudagray {
namespace {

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

class Command {
 public:
  explicit Command(CommandOptions options)
      : options_(std::move(options)),
        input_(options_.input == "-" ? "standard input" : redact(options_.input)),
        output_(options_.output == "-" ? "standard output" : redact(options_.output)),
        progress_(options_.quiet) {
    options_.read.warn = [this](const std::string& text) { warn(text); };
  }

  // Returns the exit status, which is a shell's for a signal that cut the output short.
  int run() {
    try {
      if (options_.shows_info) {
        show_info();
        return 0;
      }
      open_input();
      if (options_.writes_folder) {
        finish_on_signals();
        const std::optional<std::size_t> failed = convert_folder(options_, files_);
        return failed ? int{*failed > 0} : 128 + stop_signal;
      }
      return convert() ? 0 : 128 + stop_signal;
    } catch (const std::exception& failure) {
      progress_.erase();
      say(failure.what() + rescue());
      return 1;
    }
  }

 private:
  bool convert() {
    const InputFiles inputs =
        options_.reads_folder ? InputFiles(files_) : InputFiles(opened_.file.get());
    writing([&] { writer_ = Writer::open(options_, inputs, opened_.kind != Input::Kind::kFile); });
    const bool ended = copy_frames();
    const bool whole = ended || reader_->source().is_live();
    std::string place = output_;
    writing([&] {
      if (whole) {
        writer_->commit();
      } else if (options_.output != "-") {
        place = writer_->commit_without_replacing();
      }
    });
    progress_.erase();
    if (const std::optional<std::string> damage = reader_->damage()) {
      warn(*damage);  // A signal came before the end.
    }
    if (!whole || !options_.quiet) {
      say(text_of(whole ? "" : "interrupted: ", amount(), " in ", place, ", ", rate(), ", backend ",
                  reader_->backend()));
    }
    return whole;
  }

  void show_info() {
    std::string json;
    try {
      json = info_of(options_);
    } catch (const std::exception& failure) {
      throw Failure("cannot read ", input_, ": ", redact(failure.what()));
    }
    if (!write_all(STDOUT_FILENO, json)) {
      throw Failure("cannot write ", output_, ": ", system_cause());
    }
  }

  void open_input() {
    try {
      if (options_.reads_folder) {
        files_ = pictures_in(options_.input);
      } else {
        opened_ = Input::open(options_.input);
      }
    } catch (const OpenFailure& failure) {
      throw Failure("cannot read ", input_, ": ", redact(failure.what()));
    }
  }

  // Returns false at a signal.
  bool copy_frames() {
    reading([&] {
      reader_ = options_.reads_folder ? read_list(FileList::of(files_), options_.read)
                                      : std::make_unique<Reader>(opened_, options_.read);
    });
    while (frames_ < (writer_->takes_one_frame() ? 1 : options_.most_frames)) {
      std::optional<Frame> frame;
      reading([&] { frame = stop_signal == 0 ? reader_->next() : std::nullopt; });
      if (!frame && frames_ == 0 && stop_signal == 0) {
        throw Failure("cannot convert ", input_, ": it has no frame among those selected");
      }
      if (!frame) {
        return stop_signal == 0;
      }
      if (frames_ == 0) {
        finish_on_signals();
      }
      writing([&] { writer_->write(*frame); });
      count(*frame);
    }
    reading([&] { reader_->report_damage(); });
    return true;
  }

  void count(const Frame& frame) {
    ++frames_;
    shape_ = frame.plane.shape;
    progress_.show([&] {
      std::optional<double> share = reader_->source().share_done();
      if (options_.most_frames < INT64_MAX) {
        share = std::max(share.value_or(0), double(frames_) / double(options_.most_frames));
      }
      return text_of(amount(), progress_.share(share), ", ", rate());
    });
  }

  [[nodiscard]] std::string amount() const {
    return text_of(frames_, frames_ == 1 ? " frame of " : " frames of ", shape_.width, "x",
                   shape_.height);
  }

  [[nodiscard]] std::string rate() const { return progress_.rate(frames_, "frames"); }

  void warn(const std::string& text) {
    progress_.erase();
    say("warning: " + redact(text));
  }

  // Frames are kept, unless a second try would give them all. Returns what to tell of them.
  std::string rescue() {
    if (frames_ == 0 || (opened_.kind == Input::Kind::kFile && !failed_to_read_)) {
      return "";
    }
    const auto [place, has_every_frame] = writer_->set_aside();
    return place.empty()
               ? ""
               : text_of("; kept ", has_every_frame ? amount() : "what was written", " in ", place);
  }

  template <typename Step>
  void reading(Step step) {
    try {
      step();
    } catch (const std::exception& failure) {
      if (stop_signal != 0) {
        return;  // Ctrl-C also ends whatever feeds a pipe, in the middle of a frame.
      }
      failed_to_read_ = true;
      throw Failure("cannot convert ", input_, ": ", redact(failure.what()));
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

  CommandOptions options_;
  std::string input_;
  std::string output_;
  Progress progress_;
  std::int64_t frames_ = 0;
  PlaneShape shape_{};
  Input opened_;
  std::vector<std::string> files_;  // In its place, for a folder.
  bool failed_to_read_ = false;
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
  options.read.most_frames =
      options.read.selection.skips_frames() ? INT64_MAX : options.most_frames;
  options.read.timeout.interrupted = [] { return stop_signal != 0; };
  if (options.verbose) {
    show_log();
  }
  const int status = Command(options).run();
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
