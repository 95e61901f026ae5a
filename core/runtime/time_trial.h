#pragma once

#include <array>
#include <cstdint>

#include "core/base/limits.h"
#include "core/base/word.h"

namespace millrace {

// A stream's time is on trial after it has leapt, and the first row is a leap too. Meanwhile
// nothing is deleted by it. The trial closes once a quorum of rows has gone along with the leap,
// and is lost if more rows than backed it agree on an earlier time.
//
// A feed that leaps again and again is always on trial, and `settled` follows a quorum or two
// behind.
struct TimeTrial {
  // Rows from before the leap's landing that agree with each other.
  struct Rival {
    double first = kMissing;
    double latest = kMissing;
    uint64_t rows = 0;   // Less one for each that was much earlier still.
    uint64_t heard = 0;  // Of which `times` has the last few, counting round.
    std::array<double, kJumpVotes> times{};
  };

  // The rows that must follow one of a sparse feed's usual steps, and any other leap.
  static constexpr uint64_t kStepQuorum = 64;
  static constexpr uint64_t kLeastQuorum = 1024;
  static constexpr uint64_t kMostQuorum = 65'536;

  bool open() const { return credit < closes_at; }

  // Opens the trial, or prolongs it by `rows_needed`. `ordinal` is of the first row that leapt.
  void Leap(double from, double to, uint64_t ordinal, uint64_t rows_needed);
  void LeapPastClock(double from, double to, uint64_t ordinal);

  // For each row that is not ahead, once the stream's time has come to `time`.
  void Hear(double row_time, double time, double arrival);

  // Whether the rival is now the likelier to be right.
  bool IsDoubted() const;
  bool IsLost() const;

  // The stream's time just before the rows that the rival shows to be wrong.
  double TimeBeforeError() const { return DisputesAll() ? rival.first : before; }

  // After a loss, the rival's time stands trial in its turn.
  void Concede(double time);

  double settled = -kInfinity;  // It can no longer be taken back.
  double next_settled = -kInfinity;

  // Progress towards a quorum, and the amounts of it at which those two things happen.
  uint64_t credit = 0;
  uint64_t settles_at = 0;
  uint64_t closes_at = 0;
  uint64_t quorum = 0;
  double credited_at = -kInfinity;

  // The latest leap that was not in doubt.
  double before = -kInfinity;
  double landing = -kInfinity;
  uint64_t leap_row = 0;
  uint64_t backers = 0;
  uint64_t all_backers = 0;  // Since the trial opened.

  Rival rival;
  uint64_t lean = 0;  // How far the last few rows favour the rival.

 private:
  bool JoinsRival(double row_time, double arrival);
  void Credit(double time, double arrival);
  bool DisputesAll() const;
  bool IsOutnumbered() const;
};

}  // namespace millrace
