#include "command/output_file.hpp"

#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>

namespace cudagray {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded) {
  if (!succeeded) {
    throw Failure(system_cause());
  }
}

fs::path folder_of(const fs::path& file) {
  return file.has_parent_path() ? file.parent_path() : ".";
}

// For a file that is a mount point, or in a folder that is read-only. Room is made sure of first.
void rewrite(const fs::path& target, const fs::path& draft) {
  g_autoptr(GMappedFile) mapped = g_mapped_file_new(draft.c_str(), FALSE, nullptr);
  const Descriptor file(open(target.c_str(), O_WRONLY | O_CLOEXEC));
  require(mapped != nullptr && file);
  const std::string_view bytes(g_mapped_file_get_contents(mapped),
                               g_mapped_file_get_length(mapped));
  require(fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, off_t(bytes.size())) == 0 ||
          errno == EOPNOTSUPP);
  require(write_all(file.get(), bytes) && ftruncate(file.get(), off_t(bytes.size())) == 0);
}

}  // namespace

OutputFile::OutputFile(const std::string& name) : name_(name), target_(name) {
  if (name == "-") {
    direct_ = true;
    if (isatty(STDOUT_FILENO)) {
      throw Failure("it is a terminal");
    }
    return;
  }
  struct stat status {};
  const bool exists = stat(name.c_str(), &status) == 0;
  require(exists || errno == ENOENT);
  if (S_ISDIR(status.st_mode)) {
    throw Failure(system_cause(EISDIR));
  }
  direct_ = exists && !S_ISREG(status.st_mode);
  while (!direct_ && fs::is_symlink(target_)) {
    target_ = folder_of(target_) / fs::read_symlink(target_);
  }
  if (access((exists ? target_ : folder_of(target_)).c_str(), W_OK) != 0) {
    throw Failure(errno == ENOENT ? "no such directory" : system_cause());
  }
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) {
    unlink(draft_.c_str());
  }
}

void OutputFile::create_draft() {
  const fs::path folder = folder_of(target_);
  std::string draft =
      (access(folder.c_str(), W_OK) == 0 ? folder : g_get_tmp_dir()) / ".gray.XXXXXX";
  file_ = Descriptor(g_mkstemp_full(draft.data(), O_RDWR | O_CLOEXEC, 0666));
  require(bool(file_));
  draft_ = draft;
  if (struct stat old{}; stat(target_.c_str(), &old) == 0) {
    // Only root may give a file away, and not every file system has modes.
    [[maybe_unused]] const int ignored = fchown(file_.get(), old.st_uid, old.st_gid);
    fchmod(file_.get(), old.st_mode & ACCESSPERMS);
  }
}

int OutputFile::descriptor() {
  if (!file_ && direct_) {
    file_ =
        Descriptor(name_ == "-" ? dup(STDOUT_FILENO) : open(name_.c_str(), O_WRONLY | O_CLOEXEC));
    require(bool(file_));
  } else if (!file_) {
    create_draft();
  }
  return file_.get();
}

void OutputFile::write(std::string_view bytes) {
  if (!write_all(descriptor(), bytes)) {
    const std::string cause = system_cause();
    require(direct_ || ftruncate(file_.get(), written_) == 0);
    throw Failure(cause);
  }
  written_ += off_t(bytes.size());
}

// Some file systems report a full disk only at a sync.
void OutputFile::close() {
  require(!file_ || !would_replace() || fsync(file_.get()) == 0);
  file_ = Descriptor();
}

bool OutputFile::would_replace() const { return !direct_ && access(target_.c_str(), F_OK) == 0; }

void OutputFile::commit() {
  close();
  if (direct_) {
    return;
  }
  if (rename(draft_.c_str(), target_.c_str()) == 0) {
    draft_.clear();
  } else {
    require(errno == EBUSY || errno == EXDEV || errno == EACCES || errno == EPERM);
    rewrite(target_, draft_);
  }
}

std::optional<std::string> OutputFile::set_aside() {
  std::error_code error;
  if (draft_.empty() || fs::file_size(draft_, error) == 0) {
    return std::nullopt;
  }
  const fs::path draft = std::exchange(draft_, {});
  const std::string stem = target_.stem().string().substr(0, NAME_MAX - 32);
  const std::string unique = draft.extension().string().substr(1);
  const fs::path aside =
      draft.parent_path() / (stem + ".partial-" + unique + target_.extension().string());
  // A full folder may have no room for the longer name.
  return !fs::exists(aside, error) && rename(draft.c_str(), aside.c_str()) == 0 ? aside : draft;
}

}  // namespace cudagray
