#include "native/cluster/roster.h"

#include <utility>

namespace millrace {

Roster::Roster(const ClusterSettings& settings, const NatsLink& link,
               std::function<Server()> describe)
    : settings_(settings), link_(link), describe_(std::move(describe)) {}

NatsConnection::Subscription Roster::Listen(NatsConnection& connection) {
  return connection.Subscribe(settings_.Subject("servers"), [this](const NatsMessage& message) {
    Hear(Json::Parse(message.body).value_or(Json()));
  });
}

void Roster::Announce() const {
  if (!link_.is_online()) return;
  const Server self = describe_();
  link_.Get()->Publish(settings_.Subject("servers"),
                       Json::Object({{"id", self.id},
                                     {"name", self.name},
                                     {"configuration", self.configuration},
                                     {"leaving", self.is_leaving},
                                     {"tenures", self.tenures}})
                           .Write());
}

void Roster::Hear(const Json& news) {
  std::erase_if(servers_, [this](const auto& entry) { return !IsLive(entry.second); });
  const Server heard{news["id"].text(),         news["name"].text(), news["configuration"].text(),
                     news["leaving"].is_true(), news["tenures"],     SteadyClockMs()};
  if (heard.id.empty()) return;
  const Server known = std::exchange(servers_[heard.id], heard);
  if (known.id.empty() || known.is_leaving != heard.is_leaving ||
      known.tenures.keys() != heard.tenures.keys())
    changed_.Notify();
}

bool Roster::IsLive(const Server& server) const {
  if (server.is_leaving && server.tenures.keys().empty()) return false;
  return SteadyClockMs() < server.heard_ms + (ClusterSettings::kSilentTicks * settings_.tick_ms());
}

std::vector<Roster::Server> Roster::Servers() const {
  std::vector<Server> live;
  for (const auto& [id, server] : servers_) {
    if (IsLive(server)) live.push_back(server);
  }
  return live;
}

std::optional<Roster::Server> Roster::HolderOf(const std::string& key) const {
  const Server* latest = nullptr;
  for (const auto& [id, server] : servers_) {
    if (IsLive(server) &&
        server.tenures[key].count() > (latest != nullptr ? latest->tenures[key].count() : 0))
      latest = &server;
  }
  return latest != nullptr ? std::optional(*latest) : std::nullopt;
}

}  // namespace millrace
