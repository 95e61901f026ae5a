#include "native/sinks/destination.h"

#include "absl/strings/match.h"
#include "native/net/broker_address.h"

namespace millrace {

absl::StatusOr<DestinationPtr> Destination::Create(const Json& config, std::string_view stream,
                                                   const std::filesystem::path& folder) {
  const std::string& url = config["url"].text();
  if (!config["path"].is_null()) return CreateFileDestination(config, stream, folder);
  if (BrokerAddress::IsOne(url)) return CreateBrokerDestination(config);
  if (absl::StartsWithIgnoreCase(url, "http")) return CreateWebhookDestination(config);
  return BadOption(
      "a sink needs a 'path', or a 'url' that starts with nats://, kafka://, mqtt://, mqtts://, "
      "http:// or https://");
}

}  // namespace millrace
