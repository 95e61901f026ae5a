#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "native/cluster/cluster_settings.h"
#include "native/cluster/nats_link.h"

namespace millrace {

// Which servers there are and what each holds, as they announce it at each tick. It only says where
// to ask and how to share: what is safe is for the leases to say.
class Roster {
 public:
  struct Server {
    std::string id;
    std::string name;           // For people.
    std::string configuration;  // Its fingerprint.
    bool is_leaving = false;
    Json tenures = Json::Object();  // Of its valid leases, by their keys.
    double heard_ms = 0;
  };

  // Both must outlive this. `describe` gives this server as it now is.
  Roster(const ClusterSettings& settings, const NatsLink& link, std::function<Server()> describe);

  // For as long as `connection` lasts.
  NatsConnection::Subscription Listen(NatsConnection& connection);

  // It does nothing while the broker is offline.
  void Announce() const;

  // In the order of their ids. This one is among them once it has heard itself.
  std::vector<Server> Servers() const;
  std::optional<Server> HolderOf(const std::string& key) const;

  // It is told when a server comes, or what one holds changes.
  AsyncEvent& changed() { return changed_; }

 private:
  void Hear(const Json& news);
  bool IsLive(const Server& server) const;

  const ClusterSettings& settings_;
  const NatsLink& link_;
  std::function<Server()> describe_;
  std::map<std::string, Server> servers_;
  AsyncEvent changed_;
};

}  // namespace millrace
