// Where grey frames go.
#pragma once

#include <list>

#include "command/options.hpp"
#include "command/output_file.hpp"

namespace cudagray {

class Writer {
 public:
  // Refuses an output that cannot be written, before any frame is read.
  static std::unique_ptr<Writer> open(const Options& options);
  virtual ~Writer() = default;

  virtual void write(GstSample* frame) = 0;
  [[nodiscard]] virtual bool takes_one_frame() const { return false; }

  // One of these three ends the output. Without any, nothing is replaced and no draft remains.
  void commit();
  // It takes its name only if no file has that. Returns where it is.
  std::string commit_without_replacing();
  std::string set_aside();

 protected:
  explicit Writer(std::string name) : name_(std::move(name)) {}
  virtual void finish() {}

  std::list<OutputFile> files_;  // Those not yet committed.

 private:
  std::string name_;
};

std::unique_ptr<Writer> open_video_writer(const Options& options);

}  // namespace cudagray
