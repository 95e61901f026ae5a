#pragma once

#include <map>
#include <string>

#include "native/base/loop.h"
#include "native/cluster/remote_calls.h"
#include "native/cluster/roster.h"
#include "native/server/config.h"
#include "native/server/peers.h"

namespace millrace {

class Part;

// The keys of leases.
inline constexpr const char* kAlertsKey = "alerts";
inline std::string KeyOfPart(uint32_t part) { return absl::StrCat("part-", part); }

// Takes each question to the server that has the part, and answers for the parts that are here. It
// belongs to the cluster's loop, to which the calls of Peers go by themselves.
class PartDirectory final : public Peers {
 public:
  // All must outlive this.
  PartDirectory(const Config& config, Loop& loop, const NatsLink& link, const Roster& roster,
                const std::string& configuration);

  // Null takes it away.
  void Set(const std::string& key, Part* part);

  NatsConnection::Subscription Serve(NatsConnection& connection, std::string_view server) {
    return calls_.Serve(connection, server);
  }

  Task<std::vector<runtime::Share>> Ask(PartQuery query) override {
    return loop_.Run(AskAll(std::move(query)));
  }
  Task<Json> DescribeParts(bool own) override { return loop_.Run(DescribeAll(own)); }
  Task<std::string> RaisedAlerts() override;

 private:
  struct Request {
    enum class Kind : uint8_t { kShare, kStatistics, kAlerts };

    Kind kind = Kind::kShare;
    std::string key;
    PartQuery query;
    std::string configuration;
    MR_FIELDS(kind, key, query, configuration)
  };

  Task<std::vector<runtime::Share>> AskAll(PartQuery query);
  Task<Json> DescribeAll(bool own);
  Task<> Describe(uint32_t part, Json& description);
  Task<std::string> Send(Request request);
  Task<std::string> SendPatiently(Request request);
  Task<std::string> Answer(Request request);

  const Config& config_;
  Loop& loop_;
  const NatsLink& link_;
  const Roster& roster_;
  const std::string& configuration_;
  RemoteCalls calls_;
  std::map<std::string, Part*> parts_;
};

}  // namespace millrace
