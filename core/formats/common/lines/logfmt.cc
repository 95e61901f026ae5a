#include "core/formats/common/lines/logfmt.h"

#include "core/base/json.h"
#include "core/base/padded_buffer.h"
#include "core/base/simd/byte_probe.h"
#include "core/formats/common/lines/log_escapes.h"

namespace millrace {
namespace {

// Flags get this, with its padding.
constexpr char kTrueText[kPaddingBytes] = "true";

}  // namespace

LogfmtShape ReadLogfmt(std::string_view text, bool has_flags, LogPairVisitor visit) {
  LogfmtShape shape;
  std::optional<PaddedBuffer> unescaped;
  const char* const end = text.data() + text.size();
  for (const char* p = text.data(); p < end; ++p) {
    const char* const key_end = FindAnyBefore(p, end, '=', ' ', '\t', '\n');
    LogPair pair{.key = {p, key_end}};
    p = key_end;
    if (p == end || *p != '=' || pair.key.empty()) {
      if (p != end && *p == '=') p = FindAnyBefore(p, end, ' ', '\t', '\n');
      shape.words += p != pair.key.data();
      if (has_flags && !pair.key.empty()) visit({pair.key, kTrueText});
      continue;
    }
    const char* const start = ++p;
    pair.is_quoted = p < end && *p == '"';
    if (!pair.is_quoted) {
      p = FindAnyBefore(p, end, ' ', '\t', '\n');
      if (const std::string_view value(start, p); !value.empty() && value != "null")
        pair.value = value;
    } else {
      for (p = FindAnyBefore(p + 1, end, '"', '\\'); p < end && *p == '\\';
           pair.is_unescaped = true)
        p = FindAnyBefore(p + 2, end, '"', '\\');
      shape.has_open_quote = p == end;
      if (shape.has_open_quote) break;
      pair.value = {start + 1, p};
      if (pair.is_unescaped) pair.value = AppendUnescaped(pair.value, unescaped.emplace());
    }
    ++shape.pairs;
    visit(pair);
  }
  return shape;
}

std::string LogfmtAsJson(std::string_view text) {
  std::string json;
  ReadLogfmt(text, /*has_flags=*/false, [&](const LogPair& pair) {
    if (pair.value.data() == nullptr) return;
    json += json.empty() ? '{' : ',';
    AppendJsonString(pair.key, json);
    json += ':';
    AppendJsonString(pair.value, json);
  });
  return json.empty() ? json : json + '}';
}

}  // namespace millrace
