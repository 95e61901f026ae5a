#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "core/runtime/alerts.h"
#include "core/runtime/stream_spec.h"
#include "native/cluster/agreement.h"
#include "native/cluster/cluster_settings.h"
#include "native/cluster/stray_subjects.h"
#include "native/net/endpoint.h"
#include "native/sinks/destination.h"
#include "native/sinks/webhook.h"
#include "native/sources/source.h"

namespace millrace {

inline constexpr std::string_view kAlertsTopic = "alerts";

struct StreamConfig {
  std::string name;
  StreamSpec spec;  // With the columns that it has before any input.
  bool durable = false;
  std::vector<SourcePtr> sources;
  std::map<std::string, Json> windows;
  std::vector<std::string> reads;  // The streams that its query names.
  std::vector<DestinationPtr> sinks;
  uint64_t sink_bytes = kDefaultSinkBytes;

  // In a cluster, what each part reads.
  std::vector<std::vector<SourcePtr>> sources_of_parts;
  std::vector<PartedSubject> parted_subjects;  // Its first part watches these for strays.
};

struct ViewConfig {
  ViewSpec spec;
  Alerts alerts;
  std::vector<std::string> reads;
  bool durable = false;  // As it is if all of those are.
  bool has_metrics = false;
};

struct WebhookConfig {
  // A stream, a window and an alert. A view is a window of no stream.
  using AlertName = std::tuple<std::string, std::string, std::string>;

  Webhook webhook;
  std::set<AlertName> alerts;
};

// What `millrace serve` is to do. All of it has been checked, its queries too.
struct Config {
  // The tokens come from the environment.
  static absl::StatusOr<Config> Load(const std::filesystem::path& file);

  // Reads no more than where its journal is.
  static absl::StatusOr<std::filesystem::path> FindData(const std::filesystem::path& file);

  // Throws unless the command line allows it. `loss` says what `address` would lose, and `remedies`
  // are what else can be done.
  void CheckMayDiscard(std::string_view address, std::string_view loss,
                       std::string_view remedies) const;

  Endpoint listen;
  std::optional<std::string> token;
  std::optional<std::string> read_token;
  std::vector<std::string> origins;
  std::vector<std::string> hosts;

  // These are absolute, and the roots have their links resolved.
  std::filesystem::path folder;
  std::filesystem::path data;
  std::vector<std::filesystem::path> roots;

  uint64_t workers = 0;  // 0 for one a core.
  uint64_t memory_bytes = kDefaultMemoryBytes;
  uint64_t body_bytes = kDefaultBodyBytes;
  uint64_t connections = kDefaultConnections;
  uint64_t send_queue_bytes = kDefaultSendQueueBytes;
  double silence_ms = kDefaultSilenceMs;

  std::vector<StreamConfig> streams;  // Each comes after those that it reads.
  std::vector<ViewConfig> views;
  std::map<std::string, uint64_t> topics;  // With the events that each keeps.

  Json dashboards = Json::Object();  // Their documents, by name.

  bool checks_alerts = true;
  std::vector<WebhookConfig> webhooks;  // No two have the same address.

  std::optional<ClusterSettings> cluster;
  Agreement::Terms terms;

  bool is_read_only = false;  // For all, with no token.

  // From the command line: what may lose its totals, as STREAM/WINDOW, a view's or stream's name,
  // or "*".
  std::vector<std::string> discarded_totals;
};

}  // namespace millrace
