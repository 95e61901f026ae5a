#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "native/cluster/key_value.h"

namespace millrace {

// The right to run one part, with the name of that part's latest checkpoint. Its key holds
// {version, owner, tenure, checkpoint}, and the owner writes it again and again to show that it
// lives.
//
// No clock is compared with another. A rival takes a key that it has seen unchanged for as long as
// a lease lasts, and the owner counts that time from before its last write. Each write is a
// compare-and-set, so an owner that was only paused can publish nothing afterwards.
class Lease {
 public:
  // Null if the key is no longer as `seen`. `store` must outlive it.
  static Task<std::unique_ptr<Lease>> Take(const KeyValue& store, std::string key,
                                           KeyValue::Entry seen, std::string owner,
                                           double lasts_ms);

  // Each throws unless it is written.
  Task<> Renew() { return Write(owner_, std::nullopt); }
  Task<> Publish(std::string checkpoint) { return Write(owner_, std::move(checkpoint)); }
  Task<> Release() { return Write("", std::nullopt); }

  // Whether no rival can have taken it. One that has lapsed may yet be renewed.
  bool is_valid() const { return !is_lost_ && SteadyClockMs() < valid_until_ms_; }
  bool is_lost() const { return is_lost_; }

  const std::string& key() const { return key_; }
  const std::string& checkpoint() const { return checkpoint_; }  // Empty if there is none.

  // It is higher than that of any earlier owner.
  uint64_t tenure() const { return tenure_; }

 private:
  Lease(const KeyValue& store, std::string key, const KeyValue::Entry& seen, std::string owner,
        double lasts_ms);

  Task<> Write(std::string owner, std::optional<std::string> checkpoint);
  Task<bool> TryToSet(std::string owner, std::string checkpoint);
  Task<> Reread();

  const KeyValue& store_;
  const std::string key_;
  const std::string owner_;
  const double lasts_ms_;
  const uint64_t tenure_;
  uint64_t revision_;
  std::string checkpoint_;
  double valid_until_ms_ = 0;
  bool is_lost_ = false;
  int stale_readings_ = 0;
  bool is_writing_ = false;
  AsyncEvent written_;
};

}  // namespace millrace
