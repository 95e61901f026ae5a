#include <algorithm>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/text/json_scanner.h"
#include "core/formats/common/inference/inference.h"
#include "core/formats/common/splitter.h"
#include "core/formats/json/json_format.h"
#include "core/formats/json/json_records.h"

namespace millrace {
namespace {

// Visits every value of valid records.
class Surveyor {
 public:
  explicit Surveyor(Inference& inference) : inference_(inference) {}

  // Follows `rows` from the value at `p`, and surveys each element that it leads to.
  void FindRows(const char* p, std::span<const PathStep> steps, std::span<const PathSteps> rows) {
    const auto onward = [&](bool on_path, const char* value) {
      if (on_path) FindRows(value, steps.subspan(1), rows);
      return scanner_.SkipValue(value, 0);
    };
    if (rows.empty()) {
      ++inference_.records;
      Survey(p, {}, 0);
    } else if (steps.empty() && *p == '[') {
      scanner_.ReadArray(p, 0, [&](const char* element) {
        FindRows(element, rows.size() > 1 ? rows[1] : std::span<const PathStep>(), rows.subspan(1));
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

  // Lists the places that have held a plain value, and the arrays that are not tuples.
  void ChooseListed() {
    for (size_t i = 0; i < places_.size(); ++i) {
      Place& place = places_[i];
      place.hidden =
          place.parent && (places_[*place.parent].hidden || places_[*place.parent].is_list);
      inference_.columns[i].listed =
          !place.hidden && (place.is_list || place.has_scalars || !place.has_children);
    }
  }

 private:
  struct Trail {
    std::string name;
    std::string path;
    std::optional<size_t> parent;
  };

  struct Place {
    std::optional<size_t> parent;
    bool has_children = false;
    bool has_scalars = false;
    bool is_list = false;
    bool hidden = false;
  };

  std::optional<size_t> FindOffset(const Trail& trail) {
    if (const auto known = indices_.find(trail.name); known != indices_.end()) return known->second;
    if (places_.size() == kMaxInferredPlaces || trail.name.size() > kMaxInferredNameBytes)
      return std::nullopt;
    if (trail.parent) places_[*trail.parent].has_children = true;
    inference_.columns.emplace_back(trail.name, trail.path);
    places_.push_back({trail.parent});
    return indices_[trail.name] = places_.size() - 1;
  }

  // Returns the end of the value.
  const char* Survey(const char* p, Trail trail, int depth) {
    const JsonToken token{{p, scanner_.SkipValue(p, 0)}};
    const bool is_container = *p == '{' || *p == '[';
    if (depth == 0 && !is_container) trail = {"value", "@"};
    std::optional<size_t> index;
    if (depth > 0 || !is_container) {
      index = FindOffset(trail);
      if (!index) return token.end();
      places_[*index].has_scalars |=
          !is_container && !token.is_null() && !token.text.starts_with("\"{");
      ColumnGuess& column = inference_.columns[*index];
      if (!token.is_null())
        column.quoted = token.is_string() && (column.quoted || !column.has_values());
      column.Observe(token.Content(scratch_), '.');
    }
    if (depth < kDeepestInferredColumn)
      SurveyChildren(token, {trail.name, trail.path, index}, depth + 1);
    return token.end();
  }

  void SurveyChildren(JsonToken token, const Trail& trail, int depth) {
    if (token.text.starts_with('{')) {
      scanner_.ReadObject(token.text.data(), 0, [&](JsonToken key, const char* value) {
        const std::string_view text = key.Content(scratch_);
        return Survey(value,
                      {absl::StrCat(trail.name, trail.name.empty() ? "" : ".", text),
                       AppendKey(trail.path, text), trail.parent},
                      depth);
      });
    } else if (token.text.starts_with('[')) {
      size_t count = 0;
      scanner_.ReadArray(token.text.data(), 0, [&](const char* value) {
        const bool past_tuple = trail.parent && count >= kLongestInferredTuple;
        if (trail.parent && (past_tuple || *value == '{' || *value == '['))
          places_[*trail.parent].is_list = true;
        if (past_tuple) return scanner_.SkipValue(value, 0);
        const std::string step = absl::StrCat("[", count++, "]");
        return Survey(value, {trail.name + step, trail.path + step, trail.parent}, depth);
      });
    } else if (token.text.starts_with("\"{")) {
      const PaddedBuffer inner(token.Content(scratch_));
      if (scanner_.SkipValue(inner.data(), 0) != nullptr)
        SurveyChildren({inner.view()}, trail, depth);
    }
  }

  Inference& inference_;
  JsonScanner scanner_{/*single_line=*/false};
  std::vector<Place> places_;  // Beside the inference's columns.
  absl::flat_hash_map<std::string, size_t> indices_;
  std::string scratch_;
};

}  // namespace

absl::Status InferJsonColumns(std::string_view text, bool /*cut*/, Inference& inference) {
  const FormatOptions& options = inference.format;
  std::vector<PathSteps> rows;
  if (options.rows) {
    MR_ASSIGN_OR_RETURN(rows, ParseRowsPath(*options.rows));
  }

  const DecodeSpec spec{.format = options.format, .rows = rows, .skip_prefix = options.skip_prefix};
  const std::unique_ptr<Splitter> splitter = Splitter::Create(spec);
  std::vector<Morsel> morsels;
  std::ranges::copy(text, splitter->Reserve(text.size()));
  MR_RETURN_IF_ERROR(splitter->Split(text.size(), Splitter::Edge::kEnd, morsels));

  Surveyor surveyor(inference);
  for (const Morsel& morsel : morsels) {
    if (morsel.kind != Morsel::Kind::kRecords) continue;
    ForEachJsonRecord(spec, morsel, [&](std::string_view record, auto heads) {
      const auto inner = std::span<const PathSteps>(rows).subspan(heads.size());
      surveyor.FindRows(record.data(), inner.empty() ? std::span<const PathStep>() : inner.front(),
                        inner);
    });
  }
  surveyor.ChooseListed();
  return absl::OkStatus();
}

}  // namespace millrace
