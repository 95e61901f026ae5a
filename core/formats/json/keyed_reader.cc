#include "core/formats/json/keyed_reader.h"

#include <utility>

#include "absl/base/optimization.h"

namespace millrace {

KeyedReader::KeyedReader(PathNode& root, JsonValues& values)
    : values_(values),
      rows_(values.rows),
      scanner_(values.scanner),
      lines_(values.rows),
      places_(values.rows.columns()),
      root_(Describe(root)) {}

KeyedReader::Member KeyedReader::Describe(PathNode& place) {
  Member member{.place = &place};
  if (place.is_one_column()) {
    member.column = place.columns.front();
    member.cell = &rows_.cell(member.column);
    member.claim = uint64_t{1} << (member.column % kMostPlaces);
    if (member.cell->form > Cell::Form::kDate || values_.ReadsQuotedPoint(*member.cell))
      member.form = member.cell->form;
  } else if (!place.wanted()) {
    member.claim = uint64_t{1} << (places_++ % kMostPlaces);
    keys_ += place.keys().size() - 1;
    member.members.resize(place.keys().size());
    member.members.front().is_novel = place.watched();
    for (uint32_t code = 1; code < member.members.size(); ++code)
      member.members[code] = Describe(place.member(code));
  }
  return member;
}

// As AfterNearMark(), with any white space.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* KeyedReader::After(char mark, const char* p) const {
  if (const char* next = AfterNearMark(mark, p); ABSL_PREDICT_TRUE(next != nullptr)) return next;
  p = scanner_.SkipSpace(p);
  return *p == mark ? p + 1 : nullptr;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* KeyedReader::ReadValue(Member& member,
                                                                       const char* p, int depth) {
  const size_t row = values_.filler.row();
  const char* end = nullptr;
  if (member.form <= Cell::Form::kDate) {
    Cell& cell = *member.cell;
    if (*p != '"') {
      end = ReadBareNumber(p, cell, row);
    } else {
      end = LooksLikeIsoTime(p, cell) ? ReadIsoTime(p, cell, row) : ReadQuotedNumber(p, cell, row);
    }
  } else if (member.form == Cell::Form::kString) {
    end = ReadPlainString(p, *member.cell, row);
  } else if (member.place == nullptr) {
    return member.is_novel ? nullptr : scanner_.SkipValue(scanner_.SkipSpace(p), depth);
  } else if (member.form == Cell::Form::kInteger) {
    end = ReadJsonInteger(p, *member.cell, row);
  } else if (member.cell == nullptr) {
    const uint64_t record = values_.filler.record();
    if (std::exchange(member.record, record) == record) return nullptr;
    if (*p == '{' && !member.members.empty()) return ReadObject(member, p, depth);
  }
  if (ABSL_PREDICT_TRUE(end != nullptr)) return values_.filler.Claim(member.column) ? end : nullptr;
  if (member.cell != nullptr) member.cell->SetMissing(row);  // It may be set, and is not claimed.
  return values_.ReadFound(*member.place, p, depth, row);
}

const char* KeyedReader::ReadObject(Member& object, const char* p, int depth) {
  if (depth >= kMaxJsonDepth) return nullptr;
  const StringDictionary& keys = object.place->keys();
  for (p = After('{', p);;) {
    if (ABSL_PREDICT_FALSE(*p != '"')) p = scanner_.SkipSpace(p);
    if (*p != '"') return nullptr;
    const char* key_end = JsonScanner::NextStringStop(++p);
    if (*key_end != '"' || key_end == p) return nullptr;
    Member& member = object.members[keys.FindPadded({p, key_end})];

    p = After(':', key_end + 1);
    if (p == nullptr) return nullptr;
    const char* end = ReadValue(member, p, depth + 1);
    if (end == nullptr) return nullptr;
    p = SkipFewSpaces(end);
    if (*p == '}') return p + 1;
    p = After(',', end);
    if (p == nullptr) {
      p = scanner_.SkipSpace(end);
      return *p == '}' ? p + 1 : nullptr;
    }
  }
}

const char* KeyedReader::ReadRecord(const char* p, size_t row) {
  if (*p != '{' || root_.members.empty()) return nullptr;
  RowFiller& filler = values_.filler;
  filler.Begin(row);
  p = ReadObject(root_, p, 0);
  if (p == nullptr || (!filler.has_any() && values_.needs_match())) {
    filler.Abandon();
    return nullptr;
  }
  filler.Finish();
  return p;
}

}  // namespace millrace
