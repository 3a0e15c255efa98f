#include "native/pipeline_source.hpp"

#include <dlfcn.h>

#include "media/first_process.hpp"
#include "native/pipeline.hpp"

namespace cudagray {
namespace {

class PipelineSource final : public Source {
 public:
  PipelineSource(const PipelineFiles& files, const std::string& description,
                 const ReadOptions& options, Reading& reading)
      : options_(options), reading_(reading) {
    static FirstProcess first;
    first.require("had run a pipeline, and GStreamer");
    void* library = dlopen(files.library.c_str(), RTLD_NOW);
    void* start = library != nullptr ? dlsym(library, "cudagray_start_pipeline") : nullptr;
    if (start == nullptr) {
      throw Failure("it needs GStreamer: ", dlerror());
    }
    pipeline_.reset(reinterpret_cast<decltype(&cudagray_start_pipeline)>(start)(
        files.plugin, description, options));
    if (!pipeline_) {
      throw std::bad_alloc();
    }
  }

  std::optional<DecodedFrame> next() override {
    for (;; reading_.watchdog.check()) {
      Pipeline::Pulled pulled = pipeline_->pull();
      is_live_ = pulled.is_live;
      for (const std::string& warning : pulled.warnings) {
        reading_.options.warn(warning);
      }
      if (const std::optional<Frame>& gray = pulled.frame) {
        const PlaneShape shape = gray->plane.shape;
        const Geometry geometry = Geometry::of(
            options_.crop.value_or(all_of(pulled.input.size)), turn_of(options_), shape.extent(),
            options_.add_borders, pulled.input.pixel_aspect, gray->pixel_aspect);
        return DecodedFrame{
            .spec = {shape.pixel_size == 1 ? &kGray8 : &kGray16, shape.width, shape.height,
                     Range::kFull, gray->device_id ? Location::kDevice : Location::kHost},
            .image = {{gray->plane}},
            .pixel_aspect = gray->pixel_aspect,
            .timing = gray->timing,
            .transform = geometry.transform(options_.scale_method)};
      }
      if (pulled.has_ended) {
        return pulled.error.empty() ? std::nullopt : throw Failure(pulled.error);
      }
    }
  }

  [[nodiscard]] bool is_live() const override { return is_live_; }

 private:
  Options options_;  // The element's.
  Reading& reading_;
  std::unique_ptr<Pipeline> pipeline_;
  bool is_live_ = false;
};

class PipelineMedium final : public Medium {
 public:
  explicit PipelineMedium(std::function<std::unique_ptr<Source>()> start)
      : start_(std::move(start)) {}

  std::unique_ptr<Source> play() override { return start_(); }

 private:
  std::function<std::unique_ptr<Source>()> start_;
};

}  // namespace

std::unique_ptr<Reader> read_pipeline(const PipelineFiles& files, const std::string& description,
                                      const ReadOptions& options) {
  const auto open = [=](Reading& reading) {
    return std::make_unique<PipelineMedium>([=, &reading] {
      return std::make_unique<PipelineSource>(files, description, options, reading);
    });
  };
  return std::make_unique<Reader>(open, options.for_gray_frames());
}

}  // namespace cudagray
