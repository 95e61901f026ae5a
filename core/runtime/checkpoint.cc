#include "core/runtime/checkpoint.h"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

constexpr uint8_t kSharesFormat = 2;

Json ClockToJson(const AgreedTime& agreed) {
  Json votes = Json::Array();
  for (size_t i = 0; i < agreed.votes; ++i) votes.Push(agreed.voted_times[i]);
  return Json::Object({{"time", agreed.time},
                       {"firstTime", agreed.first_time},
                       {"movedAt", agreed.moved_at},
                       {"heardAt", agreed.heard_at},
                       {"rows", agreed.rows},
                       {"stride", agreed.stride},
                       {"strideUntil", agreed.stride_until_row},
                       {"firstVote", agreed.first_vote},
                       {"votes", std::move(votes)}});
}

AgreedTime ClockFromJson(const Json& json) {
  AgreedTime agreed;
  agreed.time = json["time"].number();
  agreed.first_time = json["firstTime"].number();
  agreed.moved_at = json["movedAt"].number();
  agreed.heard_at = json["heardAt"].number();
  agreed.rows = json["rows"].count();
  agreed.stride = json["stride"].number();
  agreed.stride_until_row = json["strideUntil"].count();
  agreed.first_vote = json["firstVote"].count();
  agreed.votes = std::min(json["votes"].items().size(), kJumpVotes - 1);
  for (size_t i = 0; i < agreed.votes; ++i)
    agreed.voted_times[i] = json["votes"].items()[i].number();
  return agreed;
}

}  // namespace

Json CheckpointMetadata::ToJson(const Schema& schema) const {
  Json clocks = Json::Object();
  for (const auto& [column, agreed] : position.clocks)
    clocks.Add(schema.names()[column], ClockToJson(agreed));
  return Json::Object({{"begin", begin_row},
                       {"end", position.end_row},
                       {"future", future_rows},
                       {"lastArrival", position.last_arrival},
                       {"clocks", std::move(clocks)}});
}

CheckpointMetadata CheckpointMetadata::FromJson(const Json& json, const Schema& schema,
                                                std::string_view time_column) {
  CheckpointMetadata metadata{
      json["begin"].count(),
      json["future"].count(),
      {.end_row = json["end"].count(), .last_arrival = json["lastArrival"].number()}};
  const Json& clocks = json["clocks"];
  for (size_t i = 0; i < clocks.keys().size(); ++i) {
    if (const absl::StatusOr<size_t> column = schema.RequireTime(clocks.keys()[i]); column.ok())
      metadata.position.clocks.push_back({*column, ClockFromJson(clocks.items()[i])});
  }
  const double newest = json["newestTime"].number();
  if (const absl::StatusOr<size_t> column = schema.RequireTime(time_column);
      column.ok() && newest > -kInfinity)
    metadata.AdoptClock(*column, {std::min(newest, kMaxTime), metadata.position.last_arrival});
  return metadata;
}

void CheckpointMetadata::AdoptClock(size_t column, const WindowTime& time) {
  if (position.FindClock(column) != nullptr) return;
  AgreedTime agreed;
  agreed.time = agreed.first_time = time.agreed;
  agreed.moved_at = position.last_arrival;
  agreed.heard_at = time.heard_at;
  agreed.rows = position.end_row;
  position.clocks.push_back({column, agreed});
}

std::string JoinShares(const std::vector<std::string>& shares) {
  WireWriter out;
  out.Put(kSharesFormat);
  out.PutSize(shares.size());
  for (const std::string& share : shares) out.PutText(share);
  return std::move(out).Take();
}

absl::StatusOr<std::vector<std::string>> SplitShares(std::string_view totals) {
  WireReader in(totals);
  const auto format = in.Get<uint8_t>();
  if (format == 1) return std::vector{std::string(totals)};
  in.Require(format == kSharesFormat);
  std::vector<std::string> shares;
  for (size_t left = in.GetSize(); left > 0 && in.ok(); --left) shares.emplace_back(in.GetText());
  if (!in.ok() || !in.done()) return BadInput("a window's totals are damaged");
  return shares;
}

}  // namespace millrace
