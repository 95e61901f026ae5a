// RE2, as a module with memory of its own. web/src/regex.ts is its only caller.

#include <emscripten/em_macros.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "re2/re2.h"

namespace {

std::string input;
std::vector<int32_t> spans;

}  // namespace

extern "C" {

// Where the next pattern or text is to be written.
EMSCRIPTEN_KEEPALIVE char* reserve(size_t size) {
  input.resize(size);
  return input.data();
}

EMSCRIPTEN_KEEPALIVE RE2* compile() { return new RE2(input, RE2::Quiet); }
EMSCRIPTEN_KEEPALIVE void release(RE2* regex) { delete regex; }

// -1 if it did not compile.
EMSCRIPTEN_KEEPALIVE int groups(const RE2* regex) { return regex->NumberOfCapturingGroups(); }
EMSCRIPTEN_KEEPALIVE const char* fault(const RE2* regex) { return regex->error().data(); }
EMSCRIPTEN_KEEPALIVE size_t faultSize(const RE2* regex) { return regex->error().size(); }

// Null, or the start and size of each of `count` groups. One that took no part starts at -1.
EMSCRIPTEN_KEEPALIVE const int32_t* match(const RE2* regex, size_t start, bool whole, int count) {
  std::vector<std::string_view> found(count);
  if (!regex->Match(input, start, input.size(), whole ? RE2::ANCHOR_BOTH : RE2::UNANCHORED,
                    found.data(), count))
    return nullptr;
  spans.clear();
  for (const std::string_view group : found) {
    spans.push_back(group.data() == nullptr ? -1 : group.data() - input.data());
    spans.push_back(static_cast<int32_t>(group.size()));
  }
  spans.push_back(0);  // So that there is an address even with no groups.
  return spans.data();
}

}  // extern "C"
