#include "reader/byte_stream.hpp"

#include "reader/errors.hpp"

namespace cudagray {

ByteStream::ByteStream(const Input& input) {
  g_autoptr(GError) error = nullptr;
  GstElement* source = gst_element_make_from_uri(GST_URI_SRC, input.uri().c_str(), nullptr, &error);
  if (source == nullptr) {
    throw Failure(error->message);
  }
  pipeline_.adopt(source);
  gst_util_set_object_arg(G_OBJECT(source), "blocksize", "65536");  // What a pipe holds.
  Pipeline::link({source, sink_});
  pipeline_.play();
}

bool ByteStream::read_more(const Timeout& timeout) {
  const Ref<GstSample> sample = pipeline_.pull(sink_, timeout);
  if (!sample) {
    ended_ = true;
    return false;
  }
  GstBuffer* buffer = gst_sample_get_buffer(sample.get());
  const std::size_t size = gst_buffer_get_size(buffer);
  held.resize(held.size() + size);
  total_ += gst_buffer_extract(buffer, 0, held.data() + held.size() - size, size);
  return true;
}

bool ByteStream::hold(std::size_t count, const Timeout& timeout) {
  while (held.size() < count) {
    if (!read_more(timeout)) {
      return false;
    }
  }
  return true;
}

}  // namespace cudagray
