#include "core/formats/common/lines/usual_values.h"

#include <algorithm>
#include <optional>

#include "core/base/text/json_scanner.h"

namespace millrace {
namespace {

template <bool kHasBefore, bool kHasAfter, typename Read>
[[gnu::flatten]] ABSL_ATTRIBUTE_NOINLINE size_t ReadEachAs(const UsualValue& value,
                                                           LineCursors cursors, const Read& given) {
  // No store can alias a copy.
  const Read read = given;  // NOLINT(performance-unnecessary-copy-initialization)
  const ByteProbe before(value.before.data());
  const uint32_t before_size = kHasBefore ? value.before_size : 0;
  const uint32_t before_mask = (1U << before_size) - 1;
  const auto after = LoadAs<uint32_t>(value.after.data());
  const uint32_t after_size = kHasAfter ? value.after_size : 0;
  const auto after_mask = static_cast<uint32_t>((uint64_t{1} << (8 * after_size)) - 1);
  LineCursor* each = cursors.data();
  for (const LineCursor* const last = each + cursors.size(); each != last; ++each) {
    if (kHasBefore &&
        ABSL_PREDICT_FALSE((ByteProbe(each->p).Matches(before) & before_mask) != before_mask))
      break;
    const char* const end = read(each->p + before_size, each->row);
    if (ABSL_PREDICT_FALSE(end == nullptr)) break;
    if (kHasAfter && ABSL_PREDICT_FALSE((LoadAs<uint32_t>(end) & after_mask) != after)) break;
    each->p = end + after_size;
  }
  return each - cursors.data();
}

// `read(p, row)` gives the end of the value, or null.
template <typename Read>
size_t ReadEach(const UsualValue& value, LineCursors cursors, const Read& read) {
  if (value.after_size == 0) return ReadEachAs<true, false>(value, cursors, read);
  return value.before_size == 0 ? ReadEachAs<false, true>(value, cursors, read)
                                : ReadEachAs<true, true>(value, cursors, read);
}

// Gives a function from any place in a text to its next stop.
auto StopFinder(const UsualValue& value) {
  return
      [a = ByteProbe(value.stops[0].data()), b = ByteProbe(value.stops[1].data())](const char* p) {
        for (;; p += ByteProbe::kBytes) {
          if (const uint32_t found = ByteProbe(p).ControlsOr(a, b))
            return p + std::countr_zero(found);
        }
      };
}

// Gives a function from the start of a text to its end, or to null.
auto TextEndFinder(const UsualValue& value) {
  return [find_stop = StopFinder(value), starts = value.starts_text->data()](const char* p) {
    return ABSL_PREDICT_TRUE(starts[static_cast<uint8_t>(*p)]) ? find_stop(p) : nullptr;
  };
}

size_t SkipJsonTexts(const UsualValue& value, LineCursors cursors) {
  return ReadEachAs<true, true>(value, cursors,
                                [find_stop = StopFinder(value)](const char* p, size_t /*row*/) {
                                  for (p = find_stop(p); *p == '\\' && JsonEscapeOf(p[1]) != 0;)
                                    p = find_stop(p + 2);
                                  return p;
                                });
}

size_t ReadTexts(const UsualValue& value, LineCursors cursors) {
  StringDictionary& labels = *value.cell->labels;
  // Only a whole text is stored, or the labels would fill with parts of some.
  const auto read_by = [&, codes = value.cell->codes,
                        find_end = TextEndFinder(value)](auto code_of) {
    return ReadEach(value, cursors,
                    [=, close = value.after[0]](const char* p, size_t row) -> const char* {
                      const char* const end = find_end(p);
                      if (ABSL_PREDICT_FALSE(end == nullptr || end == p || *end != close))
                        return nullptr;
                      codes[row] = code_of(std::string_view(p, end));
                      return codes[row] != kMissingCode ? end : nullptr;
                    });
  };
  if (!value.cell->interns)
    return read_by([&](std::string_view text)
                       ABSL_ATTRIBUTE_ALWAYS_INLINE { return labels.AppendPadded(text); });
  const std::optional<StringDictionary::Finder> finder = labels.finder();
  if (!finder) return 0;
  if (!labels.has_only_words())
    return read_by([known = *finder](std::string_view text)
                       ABSL_ATTRIBUTE_ALWAYS_INLINE { return known.Find<true>(text); });
  return read_by([known = *finder](std::string_view text) {
    return text.size() <= sizeof(uint64_t) ? known.FindWord(text) : kMissingCode;
  });
}

size_t ReadNumbers(const UsualValue& value, LineCursors cursors) {
  constexpr size_t kSampled = 8;
  const auto is_negative = [&](const LineCursor& each) { return each.p[value.before_size] == '-'; };
  double* const out = value.cell->numbers;
  const char point = value.point;
  if (std::ranges::any_of(cursors.first(std::min(kSampled, cursors.size())), is_negative))
    return ReadEach(value, cursors, [=](const char* p, size_t row) {
      return ReadShortNumber<true>(p, point, out[row]);
    });
  return ReadEach(value, cursors,
                  [=](const char* p, size_t row) { return ReadShortNumber(p, point, out[row]); });
}

size_t ReadIntegers(const UsualValue& value, LineCursors cursors) {
  return ReadEach(
      value, cursors,
      [out = value.cell->integers, nulls = value.cell->nulls](const char* p, size_t row) {
        double number = 0;
        const char* const end = ReadShortNumber<true>(p, kNoPoint, number);
        out[row] = static_cast<int64_t>(number);
        nulls[row] = 0;
        return end;
      });
}

size_t ReadDates(const UsualValue& value, LineCursors cursors) {
  const Cell& cell = *value.cell;
  const char* const first = cursors.front().p + value.before_size;
  double* const out = cell.numbers;
  if (cell.rescales) return 0;
  if (!cell.finds_unit) return ReadNumbers(value, cursors);

  // The one of the two ranges of IsPlainlyMilliseconds() that the first is in.
  double sample = 0;
  ReadShortNumber(first, value.point, sample);
  const Bounds plain = sample < kEarliestCompactDate
                           ? Bounds{0, kEarliestCompactDate - 1}
                           : Bounds{kEarliestLikelySeconds * 1000, kLatestLikelySeconds * 1000};
  // Numbers that are not negative are in the order of their bits, which takes one test.
  const auto least = std::bit_cast<uint64_t>(plain.min);
  const uint64_t range = std::bit_cast<uint64_t>(plain.max) - least;
  return ReadEach(
      value, cursors, [=, point = value.point](const char* p, size_t row) -> const char* {
        const char* const end = ReadShortNumber(p, point, out[row]);
        if (ABSL_PREDICT_FALSE(end == nullptr)) return nullptr;
        return ABSL_PREDICT_TRUE(std::bit_cast<uint64_t>(out[row]) - least <= range) ? end
                                                                                     : nullptr;
      });
}

}  // namespace

void UsualValue::AppendBefore(std::string_view bytes) {
  std::ranges::copy(bytes, before.begin() + before_size);
  before_size += bytes.size();
}

size_t UsualValue::ReadFrom(LineCursors cursors) const {
  const auto skip_bare = [&](auto skip) {
    return ReadEachAs<true, false>(*this, cursors,
                                   [=](const char* p, size_t /*row*/) { return skip(p); });
  };
  switch (kind) {
    case Kind::kNone: return skip_bare([](const char* p) { return p; });
    case Kind::kUnwantedText:
      return ReadEach(
          *this, cursors,
          [find_end = TextEndFinder(*this)](const char* p, size_t /*row*/) { return find_end(p); });
    case Kind::kUnwantedJsonText: return SkipJsonTexts(*this, cursors);
    case Kind::kUnwantedInteger:
      return skip_bare([](const char* p) { return SkipUsualInteger(p); });
    case Kind::kUnwantedNumber: return skip_bare([](const char* p) { return SkipUsualNumber(p); });
    case Kind::kUnwantedBool: return skip_bare([](const char* p) { return SkipUsualBool(p); });
    case Kind::kIsoTime:
      return ReadEach(*this, cursors,
                      [out = cell->numbers, times = cell->iso_times](const char* p, size_t row) {
                        return times.ReadUsual(p, out[row]);
                      });
    case Kind::kUnusual: return 0;
    case Kind::kCell: break;
  }
  switch (cell->form) {
    case Cell::Form::kNumber: return ReadNumbers(*this, cursors);
    case Cell::Form::kDate: return ReadDates(*this, cursors);
    case Cell::Form::kInteger: return ReadIntegers(*this, cursors);
    case Cell::Form::kString: return ReadTexts(*this, cursors);
    case Cell::Form::kOther: break;
  }
  return 0;
}

}  // namespace millrace
