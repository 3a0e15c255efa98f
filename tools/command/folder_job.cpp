#include "command/folder_job.hpp"

#include <map>
#include <set>
#include <thread>

#include "command/report.hpp"
#include "command/writer.hpp"
#include "media/folder.hpp"
#include "media/redact.hpp"

namespace cudagray {
namespace {

namespace fs = std::filesystem;

// Without the new ending. Files that differ only in their endings keep those. No two names differ
// only in case, which many file systems ignore. Each may become a file's, or as it is a folder's.
std::vector<std::string> output_names(const std::vector<std::string>& files,
                                      const std::string& ending) {
  std::map<std::string, int> stems;
  for (const fs::path file : files) {
    ++stems[folded(file.stem())];
  }
  std::set<std::string> taken;
  std::vector<std::string> names;
  for (const fs::path file : files) {
    const std::string wanted = stems[folded(file.stem())] > 1 ? file.filename() : file.stem();
    std::string name = wanted;
    for (int copy = 2; taken.contains(folded(name)) || taken.contains(folded(name) + ending);
         ++copy) {
      name = text_of(wanted, "~", copy);
    }
    taken.insert({folded(name), folded(name) + ending});
    names.push_back(std::move(name));
  }
  return names;
}

class FolderJob {
 public:
  FolderJob(CommandOptions options, const std::vector<std::string>& files)
      : options_(std::move(options)), files_(files), progress_(options_.quiet) {}

  std::optional<std::size_t> run() {
    const std::string backend = prepare();
    const std::size_t threads = std::min<std::size_t>(cores_, files_.size());
    options_.read.keeps_sizes = options_.type.kind == OutputType::Kind::kPicture ||
                                options_.type.kind == OutputType::Kind::kTiff;
    options_.read.n_threads = int(cores_ / threads);
    for (std::vector<std::jthread> workers; workers.size() < threads;) {
      workers.emplace_back(&FolderJob::work, this);
    }
    progress_.erase();
    const bool is_whole = written_ + failed_ == files_.size();
    if (!is_whole || !options_.quiet) {
      say(text_of(is_whole ? "" : "interrupted: ", amount(written_), " in ",
                  redact(options_.output), ", ", progress_.rate(written_, "files"), ", backend ",
                  backend));
    }
    return is_whole ? std::optional(failed_) : std::nullopt;
  }

 private:
  // What would fail every file, or warn of each, is told once. Returns the backend.
  std::string prepare() {
    Reading reading{options_.read};
    reading.options.warn = [&](const std::string& warning) {
      say("warning: " + warning);
      options_.read.backend = Backend::kCpu;
    };
    const std::string backend = GrayConverter(reading).backend();
    std::error_code error;
    if (fs::equivalent(options_.input, options_.output, error)) {
      throw Failure("cannot write ", redact(options_.output), ": that would overwrite the input");
    }
    if (fs::create_directories(options_.output, error);
        error || access(options_.output.c_str(), W_OK) != 0) {
      throw Failure("cannot write ", redact(options_.output), ": ",
                    system_cause(error ? error.value() : errno));
    }
    return backend;
  }

  void work() {
    for (std::size_t index = 0;
         !options_.read.timeout.interrupted() && (index = begun_++) < files_.size();) {
      std::vector<std::string> lines;
      std::unique_ptr<Writer> writer;
      bool has_failed = false;
      try {
        convert(files_[index], fs::path(options_.output) / names_[index], writer, lines);
      } catch (const Interrupted&) {
        return;
      } catch (const std::exception& failure) {
        const std::string kept =
            writer && is_read_failure(failure) ? writer->set_aside().place : "";
        lines.push_back(text_of("cannot convert ", files_[index], ": ", failure.what(),
                                kept.empty() ? "" : "; kept what was written in ", kept));
        has_failed = true;
      }
      const std::lock_guard lock(mutex_);
      ++(has_failed ? failed_ : written_);
      for (const std::string& line : lines) {
        progress_.erase();
        say(redact(line));
      }
      const std::size_t done = written_ + failed_;
      progress_.show([&] {
        return text_of(amount(done), progress_.share(double(done) / double(files_.size())), ", ",
                       progress_.rate(done, "files"));
      });
    }
  }

  static bool is_read_failure(const std::exception& failure) {
    return dynamic_cast<const Damage*>(&failure) != nullptr;
  }

  void convert(const std::string& file, const fs::path& name, std::unique_ptr<Writer>& writer,
               std::vector<std::string>& warnings) const {
    const Input input = Input::open(file);
    ReadOptions options = options_.read;
    options.warn = [&](const std::string& text) {
      warnings.push_back(text_of("warning: ", file, ": ", text));
    };
    Reader reader(input, options);
    std::int64_t count = 0;
    const auto next = [&] {
      if (options_.read.timeout.interrupted()) {
        throw Interrupted();
      }
      return count++ < options_.most_frames ? reader.next()
                                            : (reader.report_damage(), std::nullopt);
    };
    const std::array ahead{next(), next()};
    CommandOptions own = options_;
    own.output = text_of(name.native(), ".", own.type.name);
    // A stack or an animation becomes a folder, for a type that holds one frame.
    if (ahead[1] && own.type.kind == OutputType::Kind::kPicture) {
      fs::create_directory(name);
      own.output = text_of(name.native(), "/%05d.", own.type.name);
      own.numbered = NumberedName::in(own.output);
    }
    writer = Writer::open(own, inputs_, false);
    for (std::size_t index = 0;
         const std::optional<Frame> frame = index < ahead.size() ? ahead[index] : next(); ++index) {
      writer->write(*frame);
    }
    writer->commit();
  }

  [[nodiscard]] std::string amount(std::size_t count) const {
    return text_of(count, " of ", files_.size(), files_.size() == 1 ? " file" : " files");
  }

  CommandOptions options_;
  const std::vector<std::string>& files_;
  const std::vector<std::string> names_ = output_names(files_, text_of(".", options_.type.name));
  const InputFiles inputs_{files_};
  const unsigned cores_ = usable_cores();
  std::atomic<std::size_t> begun_ = 0;

  std::mutex mutex_;
  Progress progress_;
  std::size_t written_ = 0;
  std::size_t failed_ = 0;
};

}  // namespace

std::optional<std::size_t> convert_folder(const CommandOptions& options,
                                          const std::vector<std::string>& files) {
  return FolderJob(options, files).run();
}

}  // namespace cudagray
