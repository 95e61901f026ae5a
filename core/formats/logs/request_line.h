#pragma once

#include <string_view>

#include "core/base/simd/byte_probe.h"
#include "core/base/word.h"

namespace millrace {

inline constexpr std::string_view kRequestFields[] = {"method", "path", "query", "protocol"};

// Sets those four `parts` from the first line of an HTTP request, which is padded. Whatever else a
// client has sent in place of one is left whole, as the path.
inline void SplitRequest(std::string_view request, std::string_view* parts) {
  constexpr std::string_view kUsualEnd = " HTTP/1.1";
  std::string_view method;
  std::string_view query;
  std::string_view protocol;
  size_t letters = 0;
  while (letters < request.size() && ((request[letters] >= 'A' && request[letters] <= 'Z') ||
                                      request[letters] == '-' || request[letters] == '_'))
    ++letters;
  if (letters > 0 && letters < request.size() && request[letters] == ' ') {
    method = {request.data(), letters};
    request.remove_prefix(letters + 1);
    const bool is_usual = request.size() > kUsualEnd.size() &&
                          (LoadWord(&request[request.size() - kUsualEnd.size()]) & LowBytes(6)) ==
                              (LoadWord(kUsualEnd.data()) & LowBytes(6));
    const size_t space = is_usual ? request.size() - kUsualEnd.size() : request.rfind(" HTTP/");
    if (space != std::string_view::npos) {
      protocol = {request.data() + space + 1, request.size() - space - 1};
      request.remove_suffix(request.size() - space);
    }
    const char* const end = request.data() + request.size();
    if (const char* const mark = FindAnyBefore(request.data(), end, '?'); mark != end) {
      query = {mark + 1, end};
      request = {request.data(), mark};
    }
  }
  parts[0] = method;
  parts[1] = request;
  parts[2] = query;
  parts[3] = protocol;
}

}  // namespace millrace
