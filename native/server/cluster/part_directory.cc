#include "native/server/cluster/part_directory.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/base/failure.h"
#include "native/server/cluster/cluster_config.h"
#include "native/server/cluster/part.h"
#include "native/server/cluster/part_answers.h"

namespace millrace {
namespace {

// A part that is handed over in good order is back this soon, which is worth waiting for.
constexpr double kHandOverMs = 2000;

template <typename T>
std::string Archived(const T& value) {
  WireWriter out;
  Archive(value, out);
  return std::move(out).Take();
}

template <typename T>
T Unarchived(std::string_view bytes) {
  WireReader in(bytes);
  T value;
  Unarchive(in, value);
  if (!in.ok() || !in.done()) throw Failure(BadInput("a message from another server is damaged"));
  return value;
}

bool HasFailedSource(const Json& streams) {
  const auto has_failed = [](const Json& source) { return !source["error"].is_null(); };
  return std::ranges::any_of(streams.items(), [&](const Json& stream) {
    return std::ranges::any_of(stream["sources"].items(), has_failed);
  });
}

bool IsAbsence(const absl::Status& status) {
  return !status.ok() && ErrorCode(status) == "CONNECT_FAILED";
}

}  // namespace

PartDirectory::PartDirectory(const Config& config, Loop& loop, const NatsLink& link,
                             const Roster& roster, const std::string& configuration)
    : config_(config),
      loop_(loop),
      link_(link),
      roster_(roster),
      configuration_(configuration),
      calls_(*config.cluster, link, loop.executor(),
             [this](const std::string& request) { return Answer(Unarchived<Request>(request)); }) {}

void PartDirectory::Set(const std::string& key, Part* part) {
  part != nullptr ? void(parts_[key] = part) : void(parts_.erase(key));
}

Task<std::string> PartDirectory::Send(Request request) {
  request.configuration = configuration_;
  if (parts_.contains(request.key) && parts_.at(request.key)->holds_lease())
    co_return co_await Answer(std::move(request));
  std::ignore = link_.Get();
  const std::optional<Roster::Server> holder = roster_.HolderOf(request.key);
  if (!holder) throw Failure(ConnectFailed("no server has it"));
  co_return co_await calls_.Call(holder->id, Archived(request));
}

Task<std::string> PartDirectory::SendPatiently(Request request) {
  for (const double deadline_ms = SteadyClockMs() + kHandOverMs;; co_await Sleep(kPublishMs)) {
    try {
      co_return co_await Send(request);
    } catch (const Failure& failure) {
      if (!IsAbsence(failure.status()) || SteadyClockMs() > deadline_ms) throw;
    }
  }
}

Task<std::string> PartDirectory::Answer(Request request) {
  if (request.configuration != configuration_)
    throw Failure(ConnectFailed("its server has another configuration"));
  if (!parts_.contains(request.key)) throw Failure(ConnectFailed("it is being handed over"));
  Part& part = *parts_.at(request.key);
  const absl::Status readiness = part.CheckIsReady();
  if (request.kind != Request::Kind::kStatistics && !part.holds_lease()) Must(readiness);
  co_return co_await part.Use([&](Services& services) -> Task<std::string> {
    if (!readiness.ok() && request.kind != Request::Kind::kStatistics) {
      const bool is_stuck = HasFailedSource(
          co_await services.catalog().Statistics(/*redacted=*/false, /*own_parts=*/true));
      throw Failure(is_stuck
                        ? ConnectFailed("a source cannot be read; its stream's statistics say why")
                        : readiness);
    }
    if (request.kind == Request::Kind::kAlerts) co_return co_await services.RaisedAlerts();
    if (request.kind == Request::Kind::kShare)
      co_return Archived(co_await ShareOf(services, request.query));
    co_return Json::Object(
        {{"state", readiness.ok() ? "ready" : "catching up"},
         {"streams", co_await services.catalog().Statistics(/*redacted=*/false)}})
        .Write();
  });
}

Task<std::vector<runtime::Share>> PartDirectory::AskAll(PartQuery query) {
  std::vector<runtime::Share> shares(CountParts(config_));
  std::map<std::string, std::set<uint32_t>> absent;  // By the reason.
  const auto ask = [&](uint32_t part) -> Task<> {
    try {
      shares[part] = Unarchived<runtime::Share>(
          co_await SendPatiently({Request::Kind::kShare, KeyOfPart(part), query}));
    } catch (const Failure& failure) {
      if (!IsAbsence(failure.status())) throw;
      absent[failure.what()].insert(part);
    }
  };
  TaskGroup all(loop_.executor());
  for (uint32_t part = 0; part < shares.size(); ++part) all.Start(ask(part));
  Must(co_await all.Join());
  if (absent.empty()) co_return shares;
  throw Failure(
      ConnectFailed("the answer would lack ",
                    absl::StrJoin(absent, " and ", [](std::string* out, const auto& each) {
                      absl::StrAppend(out, each.second.size() > 1 ? "parts " : "part ",
                                      absl::StrJoin(each.second, ", "), " (", each.first, ")");
                    })));
}

Task<> PartDirectory::Describe(uint32_t part, Json& description) {
  description = Json::Object({{"part", part}, {"state", "missing"}});
  if (const std::optional<Roster::Server> holder = roster_.HolderOf(KeyOfPart(part)))
    description.Add("server", holder->name);
  try {
    const Json answer =
        Must(Json::Parse(co_await Send({Request::Kind::kStatistics, KeyOfPart(part)})));
    for (const char* key : {"state", "streams"}) description.Set(key, answer[key]);
  } catch (const Failure& failure) {
    description.Add("error", FailureToJson(failure.status()));
  }
}

Task<Json> PartDirectory::DescribeAll(bool own) {
  std::vector<Json> descriptions(CountParts(config_));
  TaskGroup all(loop_.executor());
  for (uint32_t part = 0; part < descriptions.size(); ++part) {
    if (!own || parts_.contains(KeyOfPart(part))) all.Start(Describe(part, descriptions[part]));
  }
  Must(co_await all.Join());
  Json parts = Json::Array();
  for (Json& description : descriptions) {
    if (!description.is_null()) parts.Push(std::move(description));
  }
  co_return parts;
}

Task<std::string> PartDirectory::RaisedAlerts() {
  if (!HasAlerts(config_)) co_return "[]";
  try {
    co_return co_await loop_.Run(SendPatiently({Request::Kind::kAlerts, kAlertsKey}));
  } catch (const Failure& failure) {
    throw Failure(Within("the alerts are not being checked", failure.status()));
  }
}

}  // namespace millrace
