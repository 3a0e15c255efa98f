#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <set>
#include <string>
#include <vector>

#include "media/errors.hpp"

namespace cudagray {

// The files that are being read, under whatever name or link.
class InputFiles {
 public:
  explicit InputFiles(int file) {
    if (struct stat status{}; fstat(file, &status) == 0) {
      add(status);
    }
  }

  explicit InputFiles(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (struct stat status{}; stat(name.c_str(), &status) == 0) {
        add(status);
      }
    }
  }

  // Throws if writing to that name would destroy one.
  void protect_from(const std::string& output) const {
    struct stat status {};
    if ((output == "-" ? fstat(STDOUT_FILENO, &status) : stat(output.c_str(), &status)) == 0 &&
        files_.contains({status.st_dev, status.st_ino})) {
      throw Failure("that would overwrite the input");
    }
  }

 private:
  // A socket or a terminal can serve as both.
  void add(const struct stat& status) {
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) {
      files_.emplace(status.st_dev, status.st_ino);
    }
  }

  std::set<std::pair<dev_t, ino_t>> files_;
};

}  // namespace cudagray
