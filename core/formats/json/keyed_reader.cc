#include "core/formats/json/keyed_reader.h"

#include <bit>
#include <limits>

#include "absl/base/optimization.h"

namespace millrace {

KeyedReader::KeyedReader(PathNode& root, RowBuilder& rows, JsonScanner& scanner)
    : rows_(rows), scanner_(scanner), values_(rows, scanner) {
  if (rows.columns() <= std::numeric_limits<ColumnSet>::digits) root_ = Describe(root);
}

KeyedReader::Member KeyedReader::Describe(PathNode& place) {
  Member member{.place = &place};
  for (const PathNode* wanted : place.wanted_places()) {
    for (const uint32_t column : wanted->columns) member.columns |= ColumnSet{1} << column;
  }
  if (place.is_one_column()) {
    member.cell = &rows_.cell(place.columns.front());
    member.form = member.cell->form;
  } else if (!place.wanted() && place.keys().size() > 1) {
    member.members.resize(place.keys().size());
    for (uint32_t code = 1; code < member.members.size(); ++code)
      member.members[code] = Describe(place.member(code));
  }
  return member;
}

// If `mark` is next, returns a position from which only white space leads to what follows it.
// Nothing branches on the number of spaces, which may be uneven.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* KeyedReader::After(char mark, const char* p) const {
  const uint32_t filled = ~ByteProbe(p).AnyOf(' ');
  if (ABSL_PREDICT_TRUE(p[std::countr_zero(filled)] == mark))
    return p + std::countr_zero(filled & (filled - 1));
  p = scanner_.SkipSpace(p);
  return *p == mark ? p + 1 : nullptr;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* KeyedReader::ReadValue(const Member& member,
                                                                       const char* p, int depth) {
  const size_t row = rows_.row();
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
    return scanner_.SkipValue(scanner_.SkipSpace(p), depth);
  } else if (member.form == Cell::Form::kInteger) {
    end = ReadJsonInteger(p, *member.cell, row);
  } else if (*p == '{' && !member.members.empty()) {
    return ReadObject(member, p, depth);
  }
  stored_ |= member.columns;
  if (ABSL_PREDICT_FALSE(end == nullptr)) return values_.Read(member.place, p, depth, row);
  values_.found = true;
  return end;
}

const char* KeyedReader::ReadObject(const Member& object, const char* p, int depth) {
  if (depth >= kMaxJsonDepth) return nullptr;
  const StringDictionary& keys = object.place->keys();
  ColumnSet seen = 0;
  for (p = After('{', p);;) {
    if (ABSL_PREDICT_FALSE(*p != '"')) p = scanner_.SkipSpace(p);
    if (*p != '"') return nullptr;
    const char* key_end = JsonScanner::NextStringStop(++p);
    if (*key_end != '"' || key_end == p) return nullptr;
    const Member& member = object.members[keys.FindPadded({p, key_end})];
    if ((seen & member.columns) != 0) return nullptr;
    seen |= member.columns;

    p = After(':', key_end + 1);
    if (p == nullptr) return nullptr;
    const char* end = ReadValue(member, p, depth + 1);
    if (end == nullptr) return nullptr;
    p = end + std::countr_one(ByteProbe(end).AnyOf(' '));
    if (*p == '}') return p + 1;
    p = After(',', end);
    if (p == nullptr) {
      p = scanner_.SkipSpace(end);
      return *p == '}' ? p + 1 : nullptr;
    }
  }
}

const char* KeyedReader::ReadRecord(const char* p) {
  if (*p != '{' || root_.members.empty()) return nullptr;
  stored_ = 0;
  values_.found = false;
  p = ReadObject(root_, p, 0);
  for (ColumnSet absent = root_.columns & ~stored_; absent != 0; absent &= absent - 1)
    rows_.cell(std::countr_zero(absent)).SetMissing(rows_.row());
  return values_.found ? p : nullptr;
}

}  // namespace millrace
