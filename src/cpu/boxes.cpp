// Threads share the boxes as they would a frame's rows.
#include "core/boxes.hpp"

#include <vector>

#include "core/row_pass.hpp"
#include "cpu/band_converter.hpp"
#include "cpu/rows.hpp"

namespace cudagray {
namespace {

bool shows(const BoxJob& job, const Box& box) {
  return box.shows_some_of(job.boxes.images, job.conversion.in.extent());
}

void convert_box(const BoxJob& job, std::int64_t index, BandConverter& converter) {
  const Box box = box_at(job.boxes, index);
  Conversion conversion = job.conversion;
  OutputPlane out = job.out;
  out.data += index * job.boxes.result_stride;
  if (!shows(job, box)) {
    return fill_rows(out, PixelWriter(conversion), conversion.border());
  }
  InputImage in = job.in;
  for (InputPlane& plane : std::span(in.planes, in.count)) {
    plane.data += box.image * job.boxes.image_stride;
  }
  conversion.set_geometry(box.rect(), conversion.turn, job.adds_borders);
  converter.convert(conversion, in, out, conversion.scaled_rows());
  fill_borders(conversion, out, out.rows());
}

}  // namespace

void convert_boxes(const BoxJob& job, ThreadLimit threads) {
  Conversion widest = job.conversion;
  Rect& crop = widest.crop.emplace(all_of({1, 1}));
  std::size_t pixels = 0;
  for (std::int64_t index = 0; index < job.boxes.count; ++index) {
    if (const Box box = box_at(job.boxes, index); shows(job, box)) {
      crop.width = std::max(crop.width, box.rect().width);
      pixels += box.width * box.height;
    }
  }
  // A box's sums are larger than those of a frame with round sides, and take twice as long.
  const std::size_t work =
      2 * pixels / job.boxes.count * job.conversion.in.format->pixel_size * job.in.count +
      job.out.shape.bytes();
  const auto count = static_cast<int>(job.boxes.count);
  ParallelTask task(threads);
  std::vector<BandConverter> converters;
  while (std::ssize(converters) < RowPass::threads_for(task, count, work)) {
    converters.emplace_back(widest, true);
  }
  const auto convert = [&](RowRange boxes, int thread) {
    for (int index = boxes.begin; index < boxes.end; ++index) {
      convert_box(job, index, converters[thread]);
    }
  };
  RowPass(task, {0, count}, work, std::cref(convert)).finish_to(count);
}

}  // namespace cudagray
