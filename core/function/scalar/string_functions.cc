#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/limits.h"
#include "core/base/simd/byte_probe.h"
#include "core/base/text/utf8.h"
#include "core/function/scalar/scalar_function.h"

namespace millrace {
namespace {

// % is any run of characters, _ is any one, and `escape`, unless it is empty, makes the next
// literal. Only the latest % is ever retried, so the time is at worst the
// product of the two lengths.
bool Like(std::string_view text, std::string_view pattern, std::string_view escape) {
  std::optional<std::pair<std::string_view, std::string_view>> retry;
  const bool has_runs = escape != "%";
  while (!text.empty()) {
    if (has_runs && pattern.starts_with('%')) {
      pattern.remove_prefix(1);
      retry = {text, pattern};
      continue;
    }
    if (!pattern.empty()) {
      const bool escaped = !escape.empty() && pattern.size() > escape.size() &&
                           absl::ConsumePrefix(&pattern, escape);
      const char32_t wanted = TakeCharacter(pattern);
      if (TakeCharacter(text) == wanted || (wanted == '_' && !escaped)) continue;
    }
    if (!retry) return false;
    TakeCharacter(retry->first);
    std::tie(text, pattern) = *retry;
  }
  return has_runs ? pattern.find_first_not_of('%') == std::string_view::npos : pattern.empty();
}

// The characters from `begin` up to `end`, as far as there are any.
Scalar Characters(std::string_view text, int64_t begin, int64_t end) {
  const auto size = static_cast<int64_t>(text.size());
  begin = std::clamp<int64_t>(begin, 0, size);
  const std::string_view rest = DropCharacters(text, begin);
  const size_t left_out = DropCharacters(rest, std::clamp(end, begin, size) - begin).size();
  return {.text = rest.substr(0, rest.size() - left_out)};
}

int64_t LengthOf(std::string_view text) { return static_cast<int64_t>(CountCharacters(text)); }

// A negative start counts from the end. In SQL, a negative length goes back from it.
template <bool kGoesBack>
Scalar Substring(const RowArguments& in) {
  const int64_t start = in.Position(1) + (in.Position(1) < 0 ? LengthOf(in.Text(0)) : -1);
  if (in.values.size() < 3) return Characters(in.Text(0), start, INT64_MAX);
  const int64_t end = start + in.Position(2);
  if (kGoesBack) return Characters(in.Text(0), std::min(start, end), std::max(start, end));
  return Characters(in.Text(0), start, end);
}

// A negative count is of the characters to leave out.
Scalar Left(const RowArguments& in) {
  const int64_t count = in.Position(1);
  return Characters(in.Text(0), 0, count + (count < 0 ? LengthOf(in.Text(0)) : 0));
}

Scalar Right(const RowArguments& in) {
  const int64_t count = in.Position(1);
  return Characters(in.Text(0), (count < 0 ? 0 : LengthOf(in.Text(0))) - count, INT64_MAX);
}

Scalar Replace(const RowArguments& in) {
  if (in.Text(1).empty()) return in.values[0];
  std::string replaced;
  std::string_view glue;
  for (const std::string_view part : absl::StrSplit(in.Text(0), in.Text(1))) {
    replaced.append(std::exchange(glue, in.Text(2))).append(part);
    if (!in.HasRoomFor(replaced.size())) return {};
  }
  return in.Keep(std::move(replaced));
}

// Of the arguments from `first` on, less those that are missing.
Scalar Join(const RowArguments& in, size_t first, std::string_view separator) {
  std::string joined;
  std::string_view glue;
  for (const Scalar& value : in.values.subspan(first)) {
    if (value.text) joined.append(std::exchange(glue, separator)).append(*value.text);
    if (!in.HasRoomFor(joined.size())) return {};
  }
  return in.Keep(std::move(joined));
}

// Unicode's separators, which tabs and line ends are not.
constexpr std::string_view kSpaces =
    " \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u202F\u205F"
    "\u3000";

template <bool kStart, bool kEnd>
Scalar Trim(const RowArguments& in) {
  const std::string_view unwanted = in.values.size() > 1 ? in.Text(1) : kSpaces;
  std::string_view text = in.Text(0);
  while (kStart && !text.empty()) {
    const size_t size = text.size() - DropCharacters(text, 1).size();
    if (!absl::StrContains(unwanted, text.substr(0, size))) break;
    text.remove_prefix(size);
  }
  while (kEnd && !text.empty()) {
    size_t last = text.size() - 1;
    while (last > 0 && IsContinuation(text[last])) --last;
    if (!absl::StrContains(unwanted, text.substr(last))) break;
    text = text.substr(0, last);
  }
  return {.text = text};
}

Scalar PositionOf(const RowArguments& in) {
  const size_t at = in.Text(0).find(in.Text(1));
  return Count(at == std::string_view::npos ? 0 : CountCharacters(in.Text(0).substr(0, at)) + 1);
}

std::string Repeated(const RowArguments& in, std::string_view text, int64_t times) {
  std::string repeated;
  if (times <= 0 || text.empty() ||
      !in.HasRoomFor(std::min<uint64_t>(times, UINT32_MAX) * text.size()))
    return repeated;
  for (; times > 0; --times) repeated += text;
  return repeated;
}

// A longer text is cut.
template <bool kAtStart>
Scalar Pad(const RowArguments& in) {
  const int64_t lacking = in.Position(1) - LengthOf(in.Text(0));
  if (lacking <= 0) return Characters(in.Text(0), 0, in.Position(1));
  if (in.Text(2).empty()) return in.Fail(BadInput("there is nothing to pad with"));
  const std::string filler = Repeated(in, in.Text(2), (lacking / LengthOf(in.Text(2))) + 1);
  const std::string_view padding = *Characters(filler, 0, lacking).text;
  return in.Keep(kAtStart ? absl::StrCat(padding, in.Text(0)) : absl::StrCat(in.Text(0), padding));
}

// A negative number counts from the end. A part that is not there is empty.
[[gnu::flatten]] Scalar SplitPart(const RowArguments& in) {
  const std::string_view text = in.Text(0);
  const std::string_view separator = in.Text(1);
  const auto find = [&](size_t from) {
    if (const char* end = text.data() + text.size(); separator.size() == 1) {
      const char* found = FindAnyBefore(text.data() + from, end, separator[0]);
      return found == end ? std::string_view::npos : static_cast<size_t>(found - text.data());
    }
    return separator.empty() ? std::string_view::npos : text.find(separator, from);
  };
  int64_t index = in.Position(2);
  if (index < 0) {
    index += 2;
    for (size_t at = find(0); at != std::string_view::npos; at = find(at + separator.size()))
      ++index;
  }
  size_t start = 0;
  for (size_t end = find(0); index > 0; start = end + separator.size(), end = find(start)) {
    if (--index == 0) return {.text = text.substr(start, end - start)};
    if (end == std::string_view::npos) break;
  }
  return {.text = ""};
}

// In SQL, an empty separator lies between any two characters.
Scalar SplitPartOrCharacter(const RowArguments& in) {
  if (!in.Text(1).empty()) return SplitPart(in);
  const int64_t index = in.Position(2) + (in.Position(2) < 0 ? LengthOf(in.Text(0)) : -1);
  return Characters(in.Text(0), index, index + 1);
}

using In = const RowArguments&;

constexpr ScalarFunction kStringFunctions[] = {
    OnRows("startsWith", "ss", Type::kBool,
           [](In in) { return Truth(in.Text(0).starts_with(in.Text(1))); }),
    OnRows("endsWith", "ss", Type::kBool,
           [](In in) { return Truth(in.Text(0).ends_with(in.Text(1))); }),
    OnRows("contains", "ss", Type::kBool,
           [](In in) { return Truth(absl::StrContains(in.Text(0), in.Text(1))); }),
    OnRows("like", "ss", Type::kBool,
           [](In in) { return Truth(Like(in.Text(0), in.Text(1), "\\")); }),
    OnRows("ilike", "ss", Type::kBool,
           [](In in) { return Truth(Like(ToLower(in.Text(0)), ToLower(in.Text(1)), "\\")); }),
    OnRows("lower", "s", Type::kCategory, [](In in) { return in.Keep(ToLower(in.Text(0))); }),
    OnRows("upper", "s", Type::kCategory, [](In in) { return in.Keep(ToUpper(in.Text(0))); }),
    OnRows("length", "s", Type::kNumber, [](In in) { return Count(CountCharacters(in.Text(0))); }),
    OnRows("substr", "snn?", Type::kCategory, Substring<false>),
    OnRows("replace", "sss", Type::kCategory, Replace),
    OnRows("splitPart", "ssn", Type::kCategory, SplitPart),
    OnRows("left", "sn", Type::kCategory, Left),
    OnRows("right", "sn", Type::kCategory, Right),
    OnRows("trim", "ss?", Type::kCategory, Trim<true, true>),
    OnRows("ltrim", "ss?", Type::kCategory, Trim<true, false>),
    OnRows("rtrim", "ss?", Type::kCategory, Trim<false, true>),
    OnRows("lpad", "sns", Type::kCategory, Pad<true>),
    OnRows("rpad", "sns", Type::kCategory, Pad<false>),
    OnRows("repeat", "sn", Type::kCategory,
           [](In in) { return in.Keep(Repeated(in, in.Text(0), in.Position(1))); }),
    OnRows("strpos", "ss", Type::kNumber, PositionOf),
    OnRows("strlen", "s", Type::kNumber, [](In in) { return Count(in.Text(0).size()); }),
    OnRows(
        "concat", "s*", Type::kCategory, [](In in) { return Join(in, 0, ""); }, true),
    OnRows(
        "concatWs", "ss*", Type::kCategory,
        [](In in) { return in.values[0].text ? Join(in, 1, in.Text(0)) : Scalar{}; }, true),
    OnRows("concat or null", "s*", Type::kCategory, [](In in) { return Join(in, 0, ""); }),
    OnRows("like with escape", "sss", Type::kBool,
           [](In in) { return Truth(Like(in.Text(0), in.Text(1), in.Text(2))); }),
    OnRows("sql substr", "snn?", Type::kCategory, Substring<true>),
    OnRows("sql splitPart", "ssn", Type::kCategory, SplitPartOrCharacter),
};

}  // namespace

std::span<const ScalarFunction> StringFunctions() { return kStringFunctions; }

}  // namespace millrace
