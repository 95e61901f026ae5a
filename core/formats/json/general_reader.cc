#include "core/formats/json/general_reader.h"

#include <algorithm>

#include "core/formats/common/value_text.h"
#include "core/formats/json/byte_array.h"

namespace millrace {

GeneralReader::GeneralReader(const DecodeSpec& spec, JsonValues& values, RejectLog& rejects)
    : spec_(spec),
      values_(values),
      rows_(values.rows),
      rejects_(rejects),
      levels_(spec.rows.size() + 1),
      sources_(spec.columns.size()) {
  for (size_t level = 0; level < spec.rows.size(); ++level)
    levels_[level].array = &levels_[level].root.Want(spec.rows[level]);
  for (uint32_t column = 0; column < sources_.size(); ++column) {
    for (const JsonPath& path : spec.columns[column].paths) {
      PathNode& place = levels_[path.level].root.Want(path.steps);
      place.columns.push_back(column);
      place.takes_bytes = path.steps == PathSteps{std::string(kJournalMessage)};
      place.gains_members = !spec.columns[column].covers_inside && !place.takes_bytes;
      sources_[column].places.push_back({&place, path.level});
    }
  }
  if (spec.openness != Openness::kGaining) return;
  for (Level& level : levels_) {
    using enum PathNode::Watch;
    level.root.WatchFor(level.array == nullptr ? kAll : kPlainChildren, level.novel);
  }
}

void GeneralReader::Enter(std::span<const PaddedBuffer> heads) {
  start_ = heads.size();
  head_columns_.clear();
  if (heads.empty()) return;
  for (size_t level = 0; level < start_; ++level)
    ReadLevel(level, values_.scanner, heads[level].data(), 0);
  for (uint32_t column = 0; column < sources_.size(); ++column) {
    if (sources_[column].places.back().level < start_) head_columns_.push_back(column);
  }
}

const char* GeneralReader::ReadLevel(size_t level, JsonScanner& scanner, const char* p, int depth) {
  Level& at = levels_[level];
  ++at.readings;
  at.novel = false;
  return at.root.Read(scanner, p, depth);
}

bool GeneralReader::Store(std::string_view record) {
  if (!spec_.rows.empty()) {
    if (!StoreElements(record, start_))
      rejects_.Unmatched(record, "no array at the path in 'rows'");
    return false;
  }
  const bool matched = StoreRow(record);
  if (!matched) rejects_.Unmatched(record, "none of the columns");
  return (matched || !values_.needs_match()) && !levels_.front().novel && !root().wanted();
}

// Returns false if the way to the rows ends early everywhere.
bool GeneralReader::StoreElements(std::string_view record, size_t level) {
  PathNode* place = levels_[level].array;
  if (place == nullptr) {
    StoreRow(record);
    return true;
  }
  if (place->in_broken_json) return false;
  const char* array =
      place->token.is_string() ? place->Embedded(place->token, '[') : place->token.text.data();
  if (array == nullptr || *array != '[') return false;

  bool empty = true;
  bool found = false;
  JsonScanner scanner(/*single_line=*/false);
  scanner.ReadArray(array, 0, [&](const char* element) {
    const char* end = ReadLevel(level + 1, scanner, element, 1);
    empty = false;
    found |= StoreElements(record, level + 1);
    return end;
  });
  return found || empty;
}

// Returns whether any column was there.
bool GeneralReader::StoreRow(std::string_view record) {
  RowFiller& filler = values_.filler;
  filler.Begin(rows_.row());
  for (const Level& level : levels_) {
    if (level.novel) rows_.NoteNovelty();
    level.root.ForEachFound([&](const PathNode& place) {
      for (const uint32_t column : place.columns) {
        if (filler.Claim(column)) StoreColumn(record, column);
      }
    });
  }
  for (const uint32_t column : head_columns_) {
    if (filler.has(column)) continue;
    rejects_.BadValue(record, column, "",
                      "not among the short fields before the array of 'rows', which are all that "
                      "is kept of a record longer than 16 MiB");
  }
  filler.Finish();
  rows_.Commit();
  return filler.has_any();
}

void GeneralReader::StoreColumn(std::string_view record, uint32_t column) {
  Source& source = sources_[column];
  const Place& place = *std::ranges::find_if(
      source.places, [](const Place& each) { return !each.node->token.absent(); });
  const Cell& cell = rows_.cell(column);
  const size_t row = rows_.row();
  const uint64_t reading = levels_[place.level].readings;
  if (place.node->token.is_null()) rows_.NoteNull(column);

  // A value from outside an array may be long, so it is not read again for each element.
  if (row > 0 && source.node == place.node && source.reading == reading) {
    cell.Copy(row - 1, row);
  } else {
    source.node = place.node;
    source.reading = reading;
    source.fault = {};
    if (values_.Store(*place.node, cell, row)) return;
    const std::string_view text = place.node->token.Content(scratch_);
    source.unreadable = text.substr(0, 2 * kMaxSampleBytes);
    source.fault = place.node->in_broken_json
                       ? "the string that holds it is not valid JSON"
                       : WhyUnreadable(text, spec_.columns[column],
                                       spec_.decimal != kAuto ? spec_.decimal : kLikelyPoint);
  }
  if (!source.fault.empty()) rejects_.BadValue(record, column, source.unreadable, source.fault);
}

}  // namespace millrace
