#pragma once

#include <string>
#include <string_view>

namespace cudagray {

// A source's name or a library's message, with *** for whatever a URL in it may hold of a secret:
// all that comes before the host, every parameter's value, and the fragment.
//
// A mistyped URL has the same secrets, so nothing is parsed and a doubtful part is hidden. The URL
// is taken to last to the text's end, so redact each part of a message before you join them.
std::string redact(std::string_view text);

}  // namespace cudagray
