// A list of rows, kept alike on two sides of a connection.
//
//   a snapshot   {generation, revision, rows: [row, ...]}
//   a frame      {generation, revision, left: [place, ...], rows: [[place, row], ...]}
//
// A frame makes the next revision. First the rows at the places in `left` go, and then each of
// `rows` comes in at its place in the new list. Places ascend from 0. A row that has changed does
// both, so the side that folds need know nothing of keys or of the order.

#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/base/json.h"

namespace millrace {

// The server's side. Rows are JSON texts.
class Revisions {
 public:
  // `generation` must be one that no other list has had.
  explicit Revisions(std::string generation) : generation_(std::move(generation)) {}

  // The frame that makes these the rows, unless they already are.
  std::optional<std::string> Revise(std::vector<std::string> rows);

  std::string Snapshot() const;

 private:
  std::string Heading() const;

  std::string generation_;
  uint64_t revision_ = 0;
  std::vector<std::string> rows_;
};

// The client's side.
class Fold {
 public:
  enum class Outcome : uint8_t {
    kUnchanged,
    kChanged,
    kGap,  // It needs a new snapshot, and keeps the frames that come meanwhile.
  };

  Outcome TakeSnapshot(const Json& snapshot);
  Outcome TakeFrame(const Json& frame);

  // For when frames may have been missed. The rows stay until the next snapshot.
  void AwaitSnapshot();

  // As a JSON array.
  std::string Rows() const;

 private:
  bool Splice(const Json& frame);

  bool awaiting_ = true;
  std::deque<Json> early_frames_;
  std::optional<std::string> generation_;
  uint64_t revision_ = 0;
  std::vector<std::string> rows_;
};

}  // namespace millrace
