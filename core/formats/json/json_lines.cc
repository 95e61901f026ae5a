#include "core/formats/json/json_lines.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/base/text/utf8.h"

namespace millrace {

const char* SkipJsonFiller(const char* p) {
  while (true) {
    while (IsJsonFiller(*p)) ++p;
    if (std::string_view(p, kByteOrderMark.size()) != kByteOrderMark) return p;
    p += kByteOrderMark.size();
  }
}

bool IsJsonComment(std::string_view line) {
  // After a lone CR there may be records.
  return (line.starts_with("//") || line.starts_with("```")) &&
         !absl::StrContains(absl::StripTrailingAsciiWhitespace(line), '\r');
}

bool OpensJson(const char* p) {
  if (*p != '{' && *p != '[') return false;
  JsonScanner scanner(/*single_line=*/true);
  while (*p == '[') p = scanner.SkipSpace(p + 1);
  if (*p == '{') {
    p = scanner.SkipSpace(p + 1);
    return *p == '"' || *p == '}' || *p == '\n';
  }
  if (*p == '"' || *p == ']' || *p == '\n') return true;
  p = scanner.SkipValue(p, 0);
  if (p == nullptr) return false;
  p = scanner.SkipSpace(p);
  if (*p != ']') return *p == ',' || *p == '\n';
  while (*p == ']') p = scanner.SkipSpace(p + 1);
  return *p == ',' || *p == '\n';  // Otherwise it is like "[1] Started".
}

JsonLineParser::JsonLineParser(const DecodeSpec& spec)
    : skip_prefix_(spec.skip_prefix),
      rows_index_line_(!spec.rows.empty() && (spec.rows[0].empty() ||
                                              std::holds_alternative<uint32_t>(spec.rows[0][0]))) {}

const char* JsonLineParser::AfterPrefix(const char* line) {
  if (*line == '[' && OpensJson(line) && Parse(line) == Verdict::kRecords) return line;
  const char* brace = FindAnyOf(line, '{', '\n');
  return *brace == '{' ? brace : line;
}

bool JsonLineParser::IsOneRecord(const char* p) const {
  if (*p != '[') return *p == '{';
  const char first = *scanner_.SkipSpace(p + 1);
  return first != ']' && (first != '{' || rows_index_line_);
}

JsonLineParser::Verdict JsonLineParser::Parse(const char* start) {
  records_.clear();
  const char* first = SkipJsonFiller(start);
  for (const char* p = first; *p != '\n'; p = SkipJsonFiller(p)) {
    p = *p == '{' || *p == '['
            ? ParseValue(p)
            : scanner_.Fail(p == first ? "not a JSON object" : "text follows the record");
    if (p == nullptr) return Refuse(start);
  }
  return Verdict::kRecords;
}

const char* JsonLineParser::ParseValue(const char* p) {
  if (!IsOneRecord(p)) {
    const size_t before = records_.size();
    const char* end = scanner_.ReadArray(p, 0, [&](const char* element) {
      const char* element_end = *element == '{' ? scanner_.SkipValue(element, 0) : nullptr;
      if (element_end != nullptr) records_.emplace_back(element, element_end);
      return element_end;
    });
    if (end != nullptr) return end;
    records_.resize(before);
  }
  const char* end = scanner_.SkipValue(p, 0);
  if (end != nullptr) records_.emplace_back(p, end);
  return end;
}

JsonLineParser::Verdict JsonLineParser::Refuse(const char* start) const {
  const char* p = SkipJsonFiller(start);
  const bool lone_bracket = (*p == '[' || *p == ']') && *SkipJsonFiller(p + 1) == '\n';
  if (lone_bracket || IsJsonComment(JsonLineAt(p))) return Verdict::kSkipped;

  // The lines of an indented record are no plain text, or its loss would pass for none.
  JsonScanner scanner(/*single_line=*/true);
  const char* key_end = *p == '"' ? scanner.SkipString(p) : nullptr;
  const bool is_part = *p == '}' || (key_end != nullptr && *scanner.SkipSpace(key_end) == ':');
  return is_part || OpensJson(p) || (*p == '{' && !skip_prefix_) ? Verdict::kBad : Verdict::kPlain;
}

}  // namespace millrace
