#pragma once

#include <string_view>

#include "core/base/hash.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/word.h"

namespace millrace {

inline constexpr std::string_view kRequestFields[] = {"method", "path", "query", "protocol"};

// Sets those four `parts` from the first line of an HTTP request, which is padded and may be empty.
// Whatever else a client has sent in place of one is left whole, as the path.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void SplitRequest(std::string_view request,
                                                      std::string_view* parts) {
  constexpr std::string_view kUsualEnd = " HTTP/1.1";
  constexpr std::string_view kProtocolLead = " HTTP/";
  const char* const start = request.data();
  const char* const end = start + request.size();
  const ByteProbe head(start);
  const auto letters =
      static_cast<size_t>(std::countr_zero(head.NonCapitals() & ~head.AnyOf('-', '_')));
  if (ABSL_PREDICT_FALSE(letters == 0 ||
                         letters >= std::min<size_t>(request.size(), ByteProbe::kBytes) ||
                         start[letters] != ' ')) {
    parts[0] = parts[2] = parts[3] = {};
    parts[1] = {start, end};
    return;
  }

  const char* const path = start + letters + 1;
  const char* target_end = end - std::min<size_t>(end - path, kUsualEnd.size());
  if (ABSL_PREDICT_FALSE(target_end == path ||
                         (LoadWord(target_end) & LowBytes(kProtocolLead.size())) !=
                             ShortWord(kProtocolLead)))
    target_end =
        path + std::min<size_t>(std::string_view(path, end).rfind(kProtocolLead), end - path);
  const char* path_end =
      path + std::countr_zero(ProbeWidely(path, [](ByteProbe bytes) { return bytes.AnyOf('?'); }));
  if (ABSL_PREDICT_FALSE(target_end - path > kWideProbeBytes))
    path_end = FindAnyBefore(path, target_end, '?');
  path_end = std::min(path_end, target_end);

  parts[0] = {start, letters};
  parts[1] = {path, path_end};
  parts[2] = {path_end + (path_end != target_end), target_end};
  parts[3] = {target_end + (target_end != end), end};
}

}  // namespace millrace
