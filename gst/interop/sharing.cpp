// The search is gst_cuda_ensure_element_context's. That function ends by creating a context, which
// takes hundreds of megabytes for each pipeline and is not the one that applications work in.
#include "interop/library.hpp"

namespace cudagray {
namespace {

// Marks a context that one of our elements announced.
constexpr const char* kAnnouncedHere = "cudagray-announced";

// GstElement keeps the last context that anyone set on it.
std::optional<Context> stored_context(GstElement* element, int device_id) {
  const Ref<GstContext> stored(gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE));
  GstCudaContext* found = nullptr;
  if (!gst_cuda_handle_set_context(element, stored.get(), device_id, &found) || found == nullptr) {
    return std::nullopt;
  }
  const Ref<GstCudaContext> owner(found);
  Context context = shared_context(found);
  // One element's cuda-device-id must not draw its siblings off the first GPU.
  if (device_id == kAnyDevice && context.device_id != 0 &&
      g_object_get_data(G_OBJECT(found), kAnnouncedHere) != nullptr) {
    return std::nullopt;
  }
  return context;
}

void ask_neighbor(GstElement* element, const char* pad_name) {
  const Ref<GstPad> pad(gst_element_get_static_pad(element, pad_name));
  const Ref<GstQuery> query(gst_query_new_context(GST_CUDA_CONTEXT_TYPE));
  GstContext* answer = nullptr;
  if (gst_pad_peer_query(pad.get(), query.get())) {
    gst_query_parse_context(query.get(), &answer);
  }
  if (answer != nullptr) {
    gst_element_set_context(element, answer);
  }
}

}  // namespace

Context shared_context(GstCudaContext* context) {
  guint device_id = 0;
  g_object_get(context, "cuda-device-id", &device_id, nullptr);
  return {static_cast<int>(device_id), gst_cuda_context_get_handle(context),
          std::shared_ptr<void>(gst_object_ref(context), gst_object_unref)};
}

Context find_context(GstElement* element, int device_id) {
  if (!can_load_cuda_library()) {
    return {device_id};
  }
  for (const char* pad_name : {"src", "sink"}) {
    if (!stored_context(element, device_id)) {
      ask_neighbor(element, pad_name);
    }
  }
  if (!stored_context(element, device_id)) {
    gst_element_post_message(
        element, gst_message_new_need_context(GST_OBJECT(element), GST_CUDA_CONTEXT_TYPE));
  }
  return stored_context(element, device_id).value_or(Context{device_id});
}

Context announce_context(GstElement* element, const Context& primary) {
  if (!can_load_cuda_library()) {
    return primary;
  }
  const Ref<GstCudaContext> wrapped(
      gst_cuda_context_new_wrapped(static_cast<CUcontext>(primary.handle), primary.device_id));
  if (!wrapped) {
    throw std::runtime_error("gst_cuda_context_new_wrapped failed for CUDA device " +
                             std::to_string(primary.device_id));
  }
  g_object_set_data(G_OBJECT(wrapped.get()), kAnnouncedHere, GINT_TO_POINTER(TRUE));
  GstContext* announcement = gst_context_new_cuda_context(wrapped.get());
  gst_element_set_context(element, announcement);
  gst_element_post_message(element,
                           gst_message_new_have_context(GST_OBJECT(element), announcement));
  return shared_context(wrapped.get());
}

bool answer_context_query(GstElement* element, GstQuery* query, const Context& context) {
  return gst_cuda_handle_context_query(element, query, gst_context_of(context));
}

}  // namespace cudagray
