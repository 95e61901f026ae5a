// What `cluster` and `parts` mean for the rest of a configuration.

#pragma once

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "native/server/config.h"

namespace millrace {

// An entry in `sources`, which may have `parts` and `partBy`.
class PartedSource {
 public:
  static absl::StatusOr<PartedSource> Read(const Json& json, const StreamSpec& stream);

  // The entry with which one server reads them all, in the stream's own order.
  Json ForAllParts() const { return WithPart("*"); }

  absl::Status AddToCluster(StreamConfig& stream,
                            absl::FunctionRef<absl::StatusOr<SourcePtr>(const Json&)> create) const;

 private:
  Json WithPart(std::string_view part) const;

  Json rest_;
  Partitioning partitioning_;
};

absl::Status CheckForCluster(const StreamConfig& stream);

// Once it is known how the stream is dealt.
absl::Status CheckKeysAgainstParts(const StreamConfig& stream);

// `json` is all of the configuration. How a server reaches the broker is left out.
Agreement::Terms TermsOf(const Json& json, const Config& config);

uint32_t CountParts(const Config& config);
bool HasAlerts(const Config& config);

// A cluster's server is several servers in one process. Each has all the streams and views, and
// reads those that have no parts. They differ in what else they do:
Config ConfigToAnswer(Config config);               // Nothing, but ask the parts.
Config ConfigToCheckAlerts(Config config);          // That, and the alerts.
Config ConfigOfPart(Config config, uint32_t part);  // One part's sources and sinks.

}  // namespace millrace
