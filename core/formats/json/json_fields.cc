// Finding the fields of JSON records, and what shape each has.

#include <span>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "core/base/text/json_scanner.h"
#include "core/formats/common/inference/survey.h"
#include "core/formats/json/byte_array.h"
#include "core/formats/json/json_format.h"
#include "core/formats/json/json_records.h"

namespace millrace {
namespace {

// Visits every value of valid records.
class FieldFinder {
 public:
  FieldFinder(std::span<const PathSteps> rows, Survey& survey) : rows_(rows), survey_(survey) {}

  // `p` is a record at level 0, and otherwise an element of that array of `rows`.
  void Find(const char* p, size_t level) {
    if (level == rows_.size()) {
      const bool is_container = *p == '{' || *p == '[';
      is_container ? VisitMembers(p, {}, 0) : Visit(p, {"value", "@", true}, "", 0);
      return;
    }
    std::string anchor = "$";
    for (size_t outer = level; level > 0 && outer < rows_.size(); ++outer)
      anchor = outer == level ? "^" : absl::StrCat(anchor, ".^");
    ForEachMember(p, {anchor, anchor}, [&](const Place& member, const char* value) {
      if (*value != '{' && *value != '[') Visit(value, member, "", kDeepestInferredColumn);
      return scanner_.SkipValue(value, 0);
    });
    Descend(p, rows_[level], level);
  }

 private:
  struct Place {
    std::string name;
    std::string path;
    bool needs_path = false;  // Its name, read as a path, would lead elsewhere.
  };

  void Descend(const char* p, std::span<const PathStep> steps, size_t level) {
    const auto onward = [&](bool on_path, const char* value) {
      if (on_path) Descend(value, steps.subspan(1), level);
      return scanner_.SkipValue(value, 0);
    };
    if (*p == '"') {
      if (const PaddedBuffer inner = Embedded(p); inner.size() > 0)
        Descend(inner.data(), steps, level);
    } else if (steps.empty() && *p == '[') {
      scanner_.ReadArray(p, 0, [&](const char* element) {
        Find(element, level + 1);
        return scanner_.SkipValue(element, 0);
      });
    } else if (!steps.empty() && *p == '{') {
      scanner_.ReadObject(p, 0, [&](JsonToken key, const char* value) {
        return onward(steps[0] == PathStep(std::string(key.Content(scratch_))), value);
      });
    } else if (*p == '[') {
      uint32_t index = 0;
      scanner_.ReadArray(
          p, 0, [&](const char* value) { return onward(steps[0] == PathStep(index++), value); });
    }
  }

  // What the string at `p` holds, if that is a JSON object or array.
  PaddedBuffer Embedded(const char* p) {
    if (p[1] != '{' && p[1] != '[') return {};
    PaddedBuffer inner(JsonToken{{p, scanner_.SkipValue(p, 0)}}.Content(scratch_));
    return IsOneJsonValue(inner.view()) ? std::move(inner) : PaddedBuffer();
  }

  template <typename Each>
  const char* ForEachMember(const char* p, const Place& place, Each each) {
    if (*p == '{') {
      return scanner_.ReadObject(p, 0, [&](JsonToken token, const char* value) {
        const std::string_view key = token.Content(scratch_);
        const bool is_odd = key.empty() || absl::StrContains(key, '[');
        return each({absl::StrCat(place.name, place.path.empty() ? "" : ".", key),
                     AppendKey(place.path, key), place.needs_path || is_odd},
                    value);
      });
    }
    if (*p != '[') return scanner_.SkipValue(p, 0);
    size_t index = 0;
    return scanner_.ReadArray(p, 0, [&](const char* value) {
      const std::string step = absl::StrCat("[", index++, "]");
      return each({place.name + step, place.path + step, place.needs_path}, value);
    });
  }

  // Each of these returns the end of the value.

  const char* Visit(const char* p, const Place& place, std::string_view parent, int depth) {
    const bool has_room =
        survey_.fields().size() < kMaxInferredPlaces && place.name.size() <= kMaxInferredNameBytes;
    if (!has_room && survey_.Find(place.name) == nullptr) return scanner_.SkipValue(p, 0);
    ColumnGuess& field = survey_.Field(place.name, parent);
    if (place.needs_path) field.path = place.path;
    const bool is_bytes =
        place.name == kJournalMessage && TextOfByteArray({p, scanner_.SkipValue(p, 0)});
    const bool may_descend = depth < kDeepestInferredColumn && !is_bytes;
    if (may_descend && (*p == '{' || *p == '[')) return VisitMembers(p, place, depth);

    if (const PaddedBuffer inner =
            may_descend && *p == '"' && p[1] == '{' ? Embedded(p) : PaddedBuffer();
        inner.size() > 0) {
      VisitMembers(inner.data(), place, depth);
    } else if (*p != 'n' && !std::exchange(field.shape.scalar, true)) {
      field.shape.quoted = *p == '"';
    }
    return scanner_.SkipValue(p, 0);
  }

  // A collection has members without end, and a few are enough to suggest from.
  const char* VisitMembers(const char* p, const Place& place, int depth) {
    size_t count = 0;
    return ForEachMember(p, place, [&](const Place& member, const char* value) {
      if (depth == 0) return Visit(value, member, "", 1);
      ColumnGuess& field = survey_.Field(place.name);
      field.shape.list |=
          *p == '[' && (count >= kLongestInferredTuple || *value == '{' || *value == '[');
      const bool is_spare = survey_.IsCollection(field) && (*p == '{' || count > 0);
      ++count;
      return is_spare ? scanner_.SkipValue(value, 0) : Visit(value, member, place.name, depth + 1);
    });
  }

  std::span<const PathSteps> rows_;
  Survey& survey_;
  JsonScanner scanner_{/*single_line=*/false};
  std::string scratch_;
};

}  // namespace

void FindJsonFields(const DecodeSpec& spec, const Morsel& morsel, Survey& survey) {
  survey.found.format = spec.format;
  FieldFinder finder(spec.rows, survey);
  bool has_heads = false;
  ForEachJsonRecord(spec, morsel,
                    [&](std::string_view record, std::span<const PaddedBuffer> heads) {
                      for (size_t level = 0; !has_heads && level < heads.size(); ++level)
                        finder.Find(heads[level].data(), level);
                      has_heads = true;
                      finder.Find(record.data(), heads.size());
                    });
}

}  // namespace millrace
