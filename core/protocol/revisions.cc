#include "core/protocol/revisions.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_join.h"

namespace millrace {
namespace {

// Past this the oldest goes, which at worst costs another snapshot.
constexpr size_t kMaxEarlyFrames = 64;

}  // namespace

std::optional<std::string> Revisions::Revise(std::vector<std::string> rows) {
  if (rows == rows_) return std::nullopt;
  absl::flat_hash_map<std::string_view, size_t> old_places;
  for (size_t place = 0; place < rows_.size(); ++place) old_places.emplace(rows_[place], place);

  std::vector<size_t> left;
  std::string come;
  size_t next_old = 0;
  for (size_t place = 0; place < rows.size(); ++place) {
    const auto old = old_places.find(rows[place]);
    if (old == old_places.end() || old->second < next_old) {
      absl::StrAppend(&come, come.empty() ? "[" : ",[", place, ",", rows[place], "]");
      continue;
    }
    while (next_old < old->second) left.push_back(next_old++);
    ++next_old;
  }
  while (next_old < rows_.size()) left.push_back(next_old++);

  rows_ = std::move(rows);
  ++revision_;
  return absl::StrCat(Heading(), R"(,"left":[)", absl::StrJoin(left, ","), R"(],"rows":[)", come,
                      "]}");
}

std::string Revisions::Snapshot() const {
  return absl::StrCat(Heading(), R"(,"rows":[)", absl::StrJoin(rows_, ","), "]}");
}

std::string Revisions::Heading() const {
  return absl::StrCat(R"({"generation":)", Json(generation_).Write(), R"(,"revision":)", revision_);
}

Fold::Outcome Fold::TakeSnapshot(const Json& snapshot) {
  std::vector<std::string> rows;
  for (const Json& row : snapshot["rows"].items()) rows.push_back(row.Write());
  bool changed = !generation_ || rows != rows_;
  rows_ = std::move(rows);
  generation_ = snapshot["generation"].text();
  revision_ = snapshot["revision"].count();
  awaiting_ = false;
  for (const Json& frame : std::exchange(early_frames_, {}))
    changed |= TakeFrame(frame) == Outcome::kChanged;
  if (awaiting_) return Outcome::kGap;
  return changed ? Outcome::kChanged : Outcome::kUnchanged;
}

Fold::Outcome Fold::TakeFrame(const Json& frame) {
  if (awaiting_) {
    if (early_frames_.size() == kMaxEarlyFrames) early_frames_.pop_front();
    early_frames_.push_back(frame);
    return Outcome::kUnchanged;
  }
  const uint64_t revision = frame["revision"].count();
  if (frame["generation"].text() != generation_ || revision <= revision_)
    return Outcome::kUnchanged;
  if (revision == revision_ + 1 && Splice(frame)) {
    revision_ = revision;
    return Outcome::kChanged;
  }
  // The rows may have moved on from what the host last saw, so the next snapshot is news.
  generation_.reset();
  awaiting_ = true;
  return Outcome::kGap;
}

bool Fold::Splice(const Json& frame) {
  const std::vector<Json>& left = frame["left"].items();
  const std::vector<Json>& come = frame["rows"].items();
  std::vector<std::string> rows;
  auto going = left.begin();
  auto coming = come.begin();
  for (size_t old = 0; old <= rows_.size(); ++old) {
    for (; coming != come.end() && coming->items().size() == 2 &&
           coming->items()[0].count() == rows.size();
         ++coming) {
      rows.push_back(coming->items()[1].Write());
    }
    if (old == rows_.size()) break;
    if (going != left.end() && going->count() == old) {
      ++going;
    } else {
      rows.push_back(rows_[old]);
    }
  }
  if (going != left.end() || coming != come.end()) return false;
  rows_ = std::move(rows);
  return true;
}

void Fold::AwaitSnapshot() {
  awaiting_ = true;
  early_frames_.clear();
}

std::string Fold::Rows() const { return absl::StrCat("[", absl::StrJoin(rows_, ","), "]"); }

}  // namespace millrace
