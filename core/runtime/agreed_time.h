#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/base/limits.h"
#include "core/runtime/time_trial.h"
#include "core/vector/timed_rows.h"

namespace millrace {

// How far a stream has come by one of its time columns. It drives windows and eviction, and
// follows from the rows' order and arrival times alone, however they were batched.
//
// A row moves it at once by an ordinary step: up to kTimeStepMs or a few of the feed's own recent
// strides, plus what the clock has moved meanwhile. A row further ahead is only a vote for a jump,
// and each ordinary row takes a vote back. The jump counts at kJumpVotes, or fewer while the stream
// is so short that those would be no small minority. It also counts if it lands on the clock's own
// time after the old time has gone quiet.
//
// So `time` follows a feed closely, and can be wrong. It says what is shown. What is deleted goes
// by Settled(), which never goes back: see TimeTrial.
//
// It is plain bytes, so a copy carries on exactly as the original would.
struct AgreedTime {
  // Finds which `times` can be believed at all, and judges none of them.
  static TimedRows Classify(std::span<const double> times, double horizon);

  // Takes the next rows, the first of which has `ordinal`. Those after `horizon` are left out.
  TimedRows Observe(std::span<const double> times, uint64_t ordinal, double arrival,
                    double horizon);

  // What a reading goes by. If the stream ends, at `end_ordinal`, in a run of votes and nothing
  // else, that is likelier a real gap than strays, and this is where the jump would land. Nothing
  // may be deleted by it, since the next row can take it back.
  double Presumed(uint64_t end_ordinal) const;

  // Where `time` would go back to, if its trial is going that way. Otherwise missing.
  double Rival() const;

  double Settled() const { return trial.open() ? trial.settled : time; }

  // For a replay of rows that have had their say: it follows them up to where this one stands,
  // or for those before a leap that is on trial, up to where it stood then.
  AgreedTime ForReplay() const;

  // Leaves as many of the latest `times` as Seed() needs, in rising order.
  static void KeepSeedTimes(std::vector<double>& times);

  // Starts from rows that are already kept.
  void Seed(std::span<const double> newest, uint64_t total_rows, double arrival);

  double time = -kInfinity;
  double first_time = kMissing;
  double moved_at = -kInfinity;  // The arrival of the last row that moved it.
  double heard_at = -kInfinity;  // Likewise of the last that was not far behind it, or ahead.
  // If this is set there is no voting: a time is believed unless it is later.
  double dictated = kMissing;
  uint64_t rows = 0;  // Those that were not ahead.

  double stride = 0;  // Of late, where that is over kTimeStepMs.
  uint64_t stride_until_row = 0;

  uint64_t votes = 0;
  uint64_t first_vote = 0;  // Its ordinal.
  std::array<double, kJumpVotes> voted_times{};

  TimeTrial trial;

 private:
  bool TakeAll(const Bounds& bounds, size_t count, double arrival);
  bool Take(double row_time, uint64_t ordinal, double arrival);
  void MoveTo(double row_time, double arrival);
  void NoteStride(double step);
  void Jump(double arrival);
  double Landing(std::span<double> times);
  double LandingOfRival();
  TimeRuling TakeBack(uint64_t ordinal, double arrival);
  double LongestStep() const;
  uint64_t Quorum() const;
};

}  // namespace millrace
