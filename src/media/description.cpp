#include "media/description.hpp"

#include "media/gray_converter.hpp"
#include "media/open_medium.hpp"

namespace cudagray {

Description describe(Medium& medium, const Reading& reading) {
  const std::unique_ptr<Source> source = medium.play();
  const std::optional<DecodedFrame> first = source->next();
  if (!first) {
    throw Failure(reading.diagnostics.damage_or(kHoldsNoFrame));
  }
  const Extent upright = first->turn.of(first->spec.extent());
  return {first->codec,
          upright.width,
          upright.height,
          first->depth > 0 ? first->depth : first->spec.format->depth,
          first->transfer != nullptr ? first->transfer : "",
          first->timing.frame_rate,
          gray_shape_of(*first, reading.options)};
}

Description describe(const FileList& files, ReadOptions options) {
  options.n_threads = 1;
  for (const ListItem* item = files.items.data();; ++item) {
    try {
      Reading reading{options};
      const Input input = item->open(files.base);
      return describe(*open_medium(input, reading), reading);
    } catch (const Failure&) {
      if (item == &files.items.back()) {
        throw;
      }
    }
  }
}

}  // namespace cudagray
