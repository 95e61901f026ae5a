#include "native/cluster/cluster_settings.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/base/options.h"
#include "core/base/time/calendar.h"

namespace millrace {

absl::StatusOr<ClusterSettings> ClusterSettings::Parse(const Json& json) {
  ClusterSettings settings;
  Options options(json, "'cluster'");
  const std::string url = options.Text("url").value_or("");
  settings.name = options.Text("name").value_or("");
  const auto is_of_name = [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_'; };
  if (settings.name.empty() || settings.name.size() > 64 ||
      !std::ranges::all_of(settings.name, is_of_name))
    options.Refuse("name", "from 1 to 64 letters, digits, - and _");
  settings.lease_ms = options.Duration("lease", kSecondMs).value_or(settings.lease_ms);
  settings.checkpoint_ms =
      options.Duration("checkpointEvery", 100).value_or(settings.checkpoint_ms);
  settings.replicas = options.Count("replicas", 1);
  if (settings.replicas > 5) options.Refuse("replicas", "from 1 to 5");
  MR_RETURN_IF_ERROR(options.Finish());
  MR_ASSIGN_OR_RETURN(settings.address, BrokerAddress::Parse(url));
  const BrokerAddress& address = settings.address;
  if (address.kind != BrokerAddress::Kind::kNats || !address.subject.empty() ||
      !address.stream.empty())
    return BadOption("'url' of 'cluster' must be nats://HOST[,HOST…], with no subject or stream");
  return settings;
}

}  // namespace millrace
