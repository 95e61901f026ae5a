#include "core/formats/csv/csv_record.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "core/base/limits.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/text/utf8.h"

namespace millrace {
namespace {

const char* SkipSpaces(const char* p, char delimiter) {
  while (*p == ' ' && delimiter != ' ') ++p;
  return p;
}

// From just inside a quoted field to its closing quote, or else to `limit`.
const char* FindClosingQuote(const char* p, const char* limit, bool& doubled) {
  for (;; p += 2) {
    const uint32_t near = ByteProbe(p).AnyOf('"');
    p = near != 0 ? p + std::countr_zero(near) : FindByte(p, std::max(p, limit), '"');
    if (p >= limit) return limit;
    if (p[1] != '"') return p;
    doubled = true;
  }
}

}  // namespace

std::string_view CsvField::Content(std::string& scratch) const {
  if (!has_doubled_quotes) return text;
  return scratch = absl::StrReplaceAll(text, {{"\"\"", "\""}});
}

CsvRecord::Outcome CsvRecord::Read(std::string_view input, char delimiter, bool more_may_follow) {
  const char* const end = input.data() + input.size();
  fields.clear();
  width = filled = 0;

  const auto malformed = [&](const char* quote, std::string_view reason) {
    text = {input.data(), SkipLineEnd(FindAnyOf(quote, '\n', '\r'), end)};
    fault = reason;
    return Outcome::kMalformed;
  };

  for (const char* p = absl::StripPrefix(input, kByteOrderMark).data();; ++p) {
    CsvField field;
    const char* first = SkipSpaces(p, delimiter);
    if (*first == '"') {
      const bool can_overrun = static_cast<size_t>(end - first) > kMaxQuotedBytes + 1;
      const char* limit = can_overrun ? first + kMaxQuotedBytes + 2 : end;
      const char* close = FindClosingQuote(first + 1, limit, field.has_doubled_quotes);
      if (close == limit && can_overrun)
        return malformed(first, "a quote is still open after the limit of 1 MiB");
      if (close == limit && !more_may_follow) return malformed(first, "a quote is never closed");
      if (close == limit) {
        text = {input.data(), first};
        return Outcome::kUnfinished;
      }
      field.text = {first + 1, close};
      field.quoted = true;
      p = SkipSpaces(close + 1, delimiter);
      if (*p != delimiter && !IsLineEnd(*p))
        return malformed(first, "a quoted field is not closed before its delimiter");
    } else {
      const char* stop = FindAnyOf(first, delimiter, '\n', '\r');
      field.text = {p, stop};
      p = stop;
    }
    if (++width <= kMaxColumns) fields.push_back(field);
    if (!field.text.empty() && p != first) filled = width;
    if (*p != delimiter) {
      text = {input.data(), SkipLineEnd(p, end)};
      return Outcome::kWhole;
    }
  }
}

std::string WrongWidth(const CsvRecord& record, size_t expected) {
  const size_t found = record.width < expected ? record.width : record.filled;
  return absl::StrCat("expected ", expected, expected == 1 ? " field" : " fields", " but found ",
                      found);
}

}  // namespace millrace
