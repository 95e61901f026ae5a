#include "core/formats/json/json_recognition.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/formats/json/json_format.h"
#include "core/formats/json/json_lines.h"

namespace millrace {
namespace {

// What one line is, taken by itself.
enum class LineShape : uint8_t {
  kText,
  kEmptyValue,  // {} or [], which is written alike in either format.
  kObject,
  kTuple,     // An array that is a record.
  kObjects,   // An array of objects.
  kArrays,    // Of arrays, or of an object and others: a record, or a file of them.
  kSeveral,   // Values, one after another.
  kUnclosed,  // The start of a value, or a damaged one.
};

enum class JsonShape : uint8_t { kNone, kLines, kPrefixedLines, kValues };

bool IsWholeLine(LineShape shape) {
  return shape > LineShape::kText && shape < LineShape::kSeveral;
}

LineShape ShapeOfLine(const char* p) {
  if (!OpensJson(p)) return LineShape::kText;
  JsonScanner scanner(/*single_line=*/true);
  const char first = *scanner.SkipSpace(p + 1);
  bool alike = true;
  const char* end =
      *p == '{' ? scanner.SkipValue(p, 0) : scanner.ReadArray(p, 0, [&](const char* element) {
        alike &= *element == first;
        return scanner.SkipValue(element, *element == '{' ? 0 : 1);
      });
  if (end == nullptr) return LineShape::kUnclosed;
  if (const char* next = SkipJsonFiller(end); *next != '\n')
    return *next == *p || (*p == '{' && *next == '[') ? LineShape::kSeveral : LineShape::kText;
  if (first == '}' || first == ']') return LineShape::kEmptyValue;
  if (*p == '{') return LineShape::kObject;
  if (first == '{') return alike ? LineShape::kObjects : LineShape::kArrays;
  return alike && first == '[' ? LineShape::kArrays : LineShape::kTuple;
}

// Removes lines up to the first that is neither blank nor a comment, and returns that from its
// first value on. It is empty if there is none.
std::string_view TakeJsonLine(std::string_view& text) {
  while (!text.empty()) {
    const std::string_view line = JsonLineAt(SkipJsonFiller(text.data()));
    text.remove_prefix(line.data() + line.size() - text.data());
    if (line.size() > 1 && !IsJsonComment(line)) return line;
  }
  return {};
}

// Whether an unclosed `line` shows by itself that its value goes on.
bool PromisesMore(std::string_view line) {
  return line.starts_with("[{") ||
         absl::StrContains("[{,:", absl::StripTrailingAsciiWhitespace(line).back());
}

// Whether it does so with the `rest` of the text, as the first of some lines that was cut does not.
bool SpreadsOverLines(std::string_view line, std::string_view rest) {
  if (PromisesMore(line) || rest.starts_with(',')) return true;
  const std::string_view next = TakeJsonLine(rest);
  return next.empty() || !IsWholeLine(ShapeOfLine(next.data()));
}

bool HasPrefixedObject(std::string_view line, std::string_view first_line) {
  const size_t brace = line.find('{');
  if (brace == std::string_view::npos || ShapeOfLine(line.data() + brace) != LineShape::kObject)
    return false;
  const bool tabulated =
      line.substr(0, brace).ends_with('\t') && !absl::StrContains(first_line, '{');
  return !tabulated;
}

// For text whose first line does not decide.
JsonShape ShapeOfMostLines(std::string_view text) {
  size_t lines = 0;
  size_t objects = 0;
  size_t arrays = 0;
  size_t prefixed = 0;
  size_t empty = 0;
  const std::string_view first_line = JsonLineAt(text.data());
  for (std::string_view line = TakeJsonLine(text); !line.empty();
       line = TakeJsonLine(text), ++lines) {
    const LineShape shape = ShapeOfLine(line.data());
    const bool indented = line.data() != first_line.data() && *(line.data() - 1) != '\n';
    if (shape == LineShape::kObject || shape == LineShape::kObjects) {
      ++objects;
    } else if (shape == LineShape::kEmptyValue) {
      ++empty;
    } else if (IsWholeLine(shape)) {
      ++arrays;
    } else if (HasPrefixedObject(line, first_line)) {
      ++prefixed;
    } else if (shape != LineShape::kText && !indented && objects + prefixed == 0 &&
               lines <= kMaxTitleLines &&
               (shape == LineShape::kSeveral || SpreadsOverLines(line, text))) {
      return JsonShape::kValues;
    }
  }
  if (empty == lines) return JsonShape::kValues;

  // The odd object at the end of a line may be just a cell of a table, and so may the odd array.
  if (3 * prefixed >= lines && prefixed > objects) return JsonShape::kPrefixedLines;
  return objects > 0 || (arrays > 0 && 3 * arrays >= lines) ? JsonShape::kLines : JsonShape::kNone;
}

JsonShape ShapeOf(std::string_view text, const FormatOptions& options) {
  std::string_view rest = text;
  const std::string_view line = TakeJsonLine(rest);
  if (line.empty()) return JsonShape::kNone;
  switch (ShapeOfLine(line.data())) {
    case LineShape::kObject:
    case LineShape::kTuple: return JsonShape::kLines;
    case LineShape::kObjects:
    case LineShape::kArrays: {
      const bool indexed =
          options.rows && options.rows->starts_with('[') && absl::ascii_isdigit((*options.rows)[1]);
      return indexed || !TakeJsonLine(rest).empty() ? JsonShape::kLines : JsonShape::kValues;
    }
    case LineShape::kSeveral: return JsonShape::kValues;
    case LineShape::kUnclosed:
      if (SpreadsOverLines(line, rest)) return JsonShape::kValues;
      break;
    case LineShape::kEmptyValue: {
      const JsonShape shape = ShapeOfMostLines(text);
      return shape != JsonShape::kNone ? shape : JsonShape::kLines;
    }
    case LineShape::kText: break;
  }
  return ShapeOfMostLines(text);
}

}  // namespace

Format::Fit RecogniseJsonLines(std::string_view sample, FormatOptions& options) {
  const JsonShape shape = ShapeOf(sample, options);
  options.skip_prefix |= shape == JsonShape::kPrefixedLines;
  const bool lines = shape == JsonShape::kLines || shape == JsonShape::kPrefixedLines;
  return lines ? Format::Fit::kClear : Format::Fit::kNone;
}

Format::Fit RecogniseJsonValues(std::string_view sample, FormatOptions& options) {
  if (ShapeOf(sample, options) == JsonShape::kValues) return Format::Fit::kClear;
  return options.rows ? Format::Fit::kPossible : Format::Fit::kNone;
}

const Format* SettleJsonFormat(std::string_view sample, bool urgent) {
  const std::string_view line = TakeJsonLine(sample);
  if (line.empty()) return nullptr;
  const LineShape shape = ShapeOfLine(line.data());
  if (shape == LineShape::kSeveral) return &kJsonFormat;
  if (sample.empty()) return nullptr;
  if (shape == LineShape::kObject || shape == LineShape::kTuple ||
      (shape == LineShape::kObjects && urgent))
    return &kNdjsonFormat;
  if (shape != LineShape::kUnclosed) return nullptr;
  std::string_view rest = sample;
  const bool has_next = !TakeJsonLine(rest).empty() && !rest.empty();
  return PromisesMore(line) || (has_next && SpreadsOverLines(line, sample)) ? &kJsonFormat
                                                                            : nullptr;
}

}  // namespace millrace
