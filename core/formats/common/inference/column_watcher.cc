#include "core/formats/common/inference/column_watcher.h"

namespace millrace {

// Finding a value's signs costs many times as much as reading it, so most are ruled out first.
void ColumnWatcher::Observe(std::string_view text, char decimal, bool readable) {
  constexpr size_t kLongestPlainDay = 10;
  if (readable && watch_.only_for_clocks && text.size() <= kLongestPlainDay) return;
  if (readable && watch_.reach != ColumnWatch::Reach::kEvery) {
    if (rows_.cell(column_).labels != nullptr) {
      if ((watch_.known & sign::kContainer) != 0 ||
          (!text.starts_with('{') && !text.starts_with('[')))
        return;
    } else if (!MayShowMark(text, decimal)) {
      const bool minds = watch_.counts_spoilt || (~watch_.known & ~sign::kAnyMark) != 0;
      if (!minds || !IsLossyAsNumber(text)) return;
      if (watch_.counts_spoilt) {
        rejects_.AlteredValue(column_, text,
                              "read as a number, which loses its leading zeros or last digits; "
                              "declare the column a category or an integer");
      }
    }
  }
  if (!rows_.has_novelty() && (SignsOf(text, decimal) & ~watch_.known) != 0) rows_.NoteNovelty();
}

bool ColumnWatcher::MayShowMark(std::string_view text, char decimal) const {
  return decimal != '.' && decimal != ',' &&
         (watch_.known & (sign::kShowsPoint | sign::kShowsComma)) == 0 &&
         text.find_first_of(".,") != std::string_view::npos;
}

}  // namespace millrace
