// Where grey frames go.
#pragma once

#include <list>

#include "command/input_files.hpp"
#include "command/options.hpp"
#include "command/output_file.hpp"
#include "media/frame.hpp"

namespace cudagray {

class Writer {
 public:
  // What a writer has left when it could not end well.
  struct Kept {
    std::string place;  // Empty if there is nothing.
    bool has_every_frame;
  };

  // Refuses an output that cannot be written, or that is an input, before any frame is read.
  // A recording cannot be made again.
  static std::unique_ptr<Writer> open(const CommandOptions& options, const InputFiles& inputs,
                                      bool is_recording);
  virtual ~Writer() = default;

  virtual void write(const Frame& frame) = 0;
  [[nodiscard]] virtual bool takes_one_frame() const { return false; }

  // One of these three ends the output. Without any, nothing is replaced and no draft remains.
  void commit();
  // It takes its name only if no file has that. Returns where it is.
  std::string commit_without_replacing();
  // This one may follow a failure of any other call.
  Kept set_aside();

 protected:
  explicit Writer(std::string name) : name_(std::move(name)) {}
  virtual void finish() {}
  // For a format whose writer must seek. `kind` is what the error calls it.
  void add_regular_file(const char* kind);
  void commit_last_file();

  const std::string name_;
  std::list<OutputFile> files_;  // Those not yet committed.

 private:
  void close();

  bool has_committed_a_file_ = false;
};

}  // namespace cudagray
