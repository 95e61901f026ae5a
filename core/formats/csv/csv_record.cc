#include "core/formats/csv/csv_record.h"

#include <algorithm>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/limits.h"
#include "core/base/simd/byte_kernels.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/text/number_text.h"
#include "core/base/text/utf8.h"
#include "core/formats/common/inference/signs.h"
#include "core/formats/common/value_text.h"

namespace millrace {
namespace {

const char* SkipSpaces(const char* p, char delimiter) {
  while (*p == ' ' && delimiter != ' ') ++p;
  return p;
}

// From just inside a quoted field to its closing quote, or else to `limit`.
const char* FindClosingQuote(const char* p, const char* limit, char quote, bool& doubled) {
  for (;; p += 2) {
    const uint32_t near = ByteProbe(p).AnyOf(quote);
    p = near != 0 ? p + std::countr_zero(near) : FindByte(p, std::max(p, limit), quote);
    if (p >= limit) return limit;
    if (p[1] != quote) return p;
    doubled = true;
  }
}

// The line that starts `input`, with its end.
std::string_view FirstLine(std::string_view input) {
  return {input.data(),
          SkipLineEnd(FindAnyOf(input.data(), '\n', '\r'), input.data() + input.size())};
}

// False if one has a word where the other has a number or a date. Fields with quotes do not count.
bool MayBeRowsOfOneTable(std::string_view a, std::string_view b, CsvSyntax syntax) {
  const auto fields_of = [&](std::string_view line) -> std::vector<std::string_view> {
    return absl::StrSplit(absl::StripTrailingAsciiWhitespace(line), syntax.delimiter);
  };
  const auto clash = [&](std::string_view left, std::string_view right) {
    if (absl::StrContains(left, syntax.quote) || absl::StrContains(right, syntax.quote))
      return false;
    const CsvField fields[] = {{left}, {right}};
    return std::ranges::any_of(fields, &CsvField::IsTyped) &&
           std::ranges::any_of(fields, &CsvField::IsWord);
  };
  const std::vector<std::string_view> left = fields_of(a);
  const std::vector<std::string_view> right = fields_of(b);
  for (size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
    if (clash(left[i], right[i])) return false;
  }
  return true;
}

// Whether both quotes of a field would otherwise be fields by themselves.
bool IsBetweenDittoMarks(std::span<const CsvField> fields, CsvSyntax syntax) {
  const auto ends_field = [&](char c) { return c == syntax.delimiter || IsLineEnd(c); };
  return std::ranges::any_of(fields, [&](const CsvField& field) {
    return !field.text.empty() && ends_field(field.text.front()) && ends_field(field.text.back());
  });
}

}  // namespace

const char* StartOfLine(const char* begin, const char* p) {
  const char* line_end = FindLastEither(begin, p, '\n', '\r');
  return line_end != nullptr ? line_end + 1 : begin;
}

bool IsComment(std::string_view line) {
  if (line.starts_with("```")) return true;
  return absl::ConsumePrefix(&line, "#") && !line.starts_with(" of ") &&
         line.find_first_of(" #\r\n") == 0;
}

std::string_view CsvField::Content(std::string& scratch) const {
  std::string_view content = text;
  if (has_doubled_quotes) {
    const std::string_view doubled = *(text.data() - 1) == '"' ? "\"\"" : "''";
    content = scratch = absl::StrReplaceAll(text, {{doubled, doubled.substr(1)}});
  }
  const bool formula = content.starts_with("=\"") && content.find('"', 2) == content.size() - 1;
  return formula ? content.substr(2, content.size() - 3) : content;
}

bool CsvField::IsTyped() const {
  if (!is_typed) {
    std::string scratch;
    is_typed = std::ranges::any_of(text, IsDigit) &&
               (std::ranges::all_of(text, IsDigit) ||
                LookOf(Content(scratch), kLikelyPoint) != Look::kText);
  }
  return *is_typed;
}

bool CsvField::IsWord() const {
  return !SpellsMissing(absl::StripAsciiWhitespace(text)) && !IsTyped();
}

size_t CsvRecord::CountTyped() const { return std::ranges::count_if(fields, &CsvField::IsTyped); }

CsvRecord::Outcome CsvRecord::Read(std::string_view input, CsvSyntax syntax, bool more_may_follow) {
  const Outcome outcome = ReadStrictly(input, syntax, more_may_follow);
  if (syntax.plain_width == 0) return outcome;
  const auto is_full = [&](std::string_view line) {
    return std::ranges::count(line, syntax.delimiter) + 1 == syntax.plain_width;
  };
  const std::string_view line = FirstLine(input);
  const bool one_line = outcome == Outcome::kWhole && text.size() == line.size();
  bool plain = outcome == Outcome::kMalformed;
  if (!plain && syntax.plain_width > 1 && !(one_line && HasWidth(syntax.plain_width)) &&
      is_full(line)) {
    // A quoted field can hold tabs and a line end too, so the lines that follow decide.
    const std::string_view next =
        line.size() < input.size() ? FirstLine(input.substr(line.size())) : "";
    // Only a last field that opens a quote has just the tabs of a row as a matter of course.
    const std::string_view last = line.substr(line.rfind(syntax.delimiter) + 1);
    const bool is_stray = !syntax.IsQuote(*SkipSpaces(last.data(), syntax.delimiter)) &&
                          !next.empty() && !absl::StrContains(next, syntax.quote);
    const bool may_be_two_rows = is_full(next) && MayBeRowsOfOneTable(line, next, syntax);
    const bool may_be_one_row = outcome == Outcome::kWhole && HasWidth(syntax.plain_width);
    if (may_be_two_rows && may_be_one_row && text.size() == line.size() + next.size() &&
        !IsBetweenDittoMarks(fields, syntax)) {
      fault = "these two lines are one row if their quotes count, and two if not; set 'quote'";
      return Outcome::kMalformed;
    }
    plain =
        one_line || is_stray || may_be_two_rows || (outcome == Outcome::kWhole && !may_be_one_row);
  }
  return plain ? ReadStrictly(input, {syntax.delimiter, '\0'}, false) : outcome;
}

CsvRecord::Outcome CsvRecord::ReadStrictly(std::string_view input, CsvSyntax syntax,
                                           bool more_may_follow) {
  const char delimiter = syntax.delimiter;
  const char* const end = input.data() + input.size();
  fields.clear();
  width = filled = 0;

  const auto malformed = [&](const char* quote, std::string_view reason) {
    text = {input.data(), SkipLineEnd(FindAnyOf(quote, '\n', '\r'), end)};
    fault = reason;
    return Outcome::kMalformed;
  };

  const std::string_view unpadded(std::ranges::find_if_not(input, IsFiller), input.end());
  for (const char* p = absl::StripPrefix(unpadded, kByteOrderMark).data();; ++p) {
    CsvField field;
    const char* first = SkipSpaces(p, delimiter);
    if (syntax.IsQuote(*first)) {
      const bool can_overrun = static_cast<size_t>(end - first) > kMaxQuotedBytes + 1;
      const char* limit = can_overrun ? first + kMaxQuotedBytes + 2 : end;
      const char* close =
          FindClosingQuote(first + 1, limit, syntax.quote, field.has_doubled_quotes);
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

// Bit i of a mask stands for byte i of a block, drawn here with bit 0 on the left:
//
//   bytes    7,"a""b",5" x
//   quotes   0010110100100
//   inside   0011011000111   running XOR of quotes
//   may open 0101011010010   after a delimiter, a line end or a quote
//   unusual  0000000000100   a quote that opens elsewhere, or a line end inside
//
// A quote that closes badly needs no look, since that ends its record with the line anyway.
const char* SkipSimpleLines(const char* p, const char* end, CsvSyntax syntax) {
  constexpr int kBlockBytes = 64;
  if (syntax.quote == '\0') return end;
  const char* const begin = p;
  while (p < end && (p = FindByte(p, end, syntax.quote)) != end) {
    uint64_t after_stop = p == begin || p[-1] == syntax.delimiter || IsLineEnd(p[-1]);
    uint64_t carry = 0;  // All ones inside quotes.
    for (uint64_t quotes = 1; p < end && (quotes | carry) != 0; p += kBlockBytes) {
      uint64_t line_ends = 0;
      uint64_t delimiters = 0;
      quotes = 0;
      for (int i = 0; i < kBlockBytes; i += ByteProbe::kBytes) {
        const ByteProbe bytes(p + i);
        quotes |= uint64_t{bytes.AnyOf(syntax.quote)} << i;
        line_ends |= uint64_t{bytes.AnyOf('\n', '\r')} << i;
        delimiters |= uint64_t{bytes.AnyOf(syntax.delimiter)} << i;
      }
      uint64_t inside = quotes;
      for (int shift = 1; shift < kBlockBytes; shift *= 2) inside ^= inside << shift;
      inside ^= carry;
      const uint64_t stops = quotes | line_ends | delimiters;
      const uint64_t unusual = inside & (line_ends | (quotes & ~((stops << 1) | after_stop)));
      if (unusual != 0) return StartOfLine(begin, std::min(p + std::countr_zero(unusual), end));
      carry = 0 - (inside >> 63);
      after_stop = stops >> 63;
    }
  }
  return end;
}

}  // namespace millrace
