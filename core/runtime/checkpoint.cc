#include "core/runtime/checkpoint.h"

#include <algorithm>
#include <type_traits>
#include <utility>

namespace millrace {
namespace {

constexpr uint8_t kSharesFormat = 2;

// Shows `visit` each of a trial's numbers with its stored name.
template <typename Trial, typename Visit>
void ForEachNumber(Trial& trial, Visit visit) {
  visit("settled", trial.settled);
  visit("nextSettled", trial.next_settled);
  visit("credit", trial.credit);
  visit("settlesAt", trial.settles_at);
  visit("closesAt", trial.closes_at);
  visit("quorum", trial.quorum);
  visit("creditedAt", trial.credited_at);
  visit("before", trial.before);
  visit("landing", trial.landing);
  visit("leapRow", trial.leap_row);
  visit("backers", trial.backers);
  visit("allBackers", trial.all_backers);
  visit("lean", trial.lean);
  visit("rivalFirst", trial.rival.first);
  visit("rivalLatest", trial.rival.latest);
  visit("rivalRows", trial.rival.rows);
  visit("rivalHeard", trial.rival.heard);
  for (size_t i = 0; i < kJumpVotes; ++i) visit(absl::StrCat("rival", i), trial.rival.times[i]);
}

Json TrialToJson(const TimeTrial& trial) {
  if (!trial.open()) return {};
  Json json = Json::Object();
  ForEachNumber(trial, [&](const std::string& name, auto number) { json.Add(name, number); });
  return json;
}

TimeTrial TrialFromJson(const Json& json) {
  TimeTrial trial;
  if (json.is_null()) return trial;
  ForEachNumber(trial, [&]<typename Number>(const std::string& name, Number& number) {
    if constexpr (std::is_integral_v<Number>) {
      number = json[name].count();
    } else {
      number = json[name].number();
    }
  });
  return trial;
}

}  // namespace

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
                       {"votes", std::move(votes)},
                       {"trial", TrialToJson(agreed.trial)}});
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
  agreed.trial = TrialFromJson(json["trial"]);
  return agreed;
}

Json CheckpointMetadata::ToJson(const Schema& schema) const {
  Json clocks = Json::Object();
  for (const auto& [column, agreed] : position.clocks)
    clocks.Add(schema.names()[column], ClockToJson(agreed));
  return Json::Object({{"begin", begin_row},
                       {"end", position.end_row},
                       {"future", future_rows},
                       {"lastArrival", position.last_arrival},
                       {"expiredBefore", position.expired_before},
                       {"clocks", std::move(clocks)}});
}

CheckpointMetadata CheckpointMetadata::FromJson(const Json& json, const Schema& schema,
                                                std::string_view time_column) {
  CheckpointMetadata metadata{
      json["begin"].count(),
      json["future"].count(),
      {.end_row = json["end"].count(), .last_arrival = json["lastArrival"].number()}};
  if (const double expired = json["expiredBefore"].number(); !IsMissing(expired))
    metadata.position.expired_before = expired;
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

void CheckpointMetadata::NoteExpiry(const StreamSpec& spec) {
  if (!spec.retention.ms) return;
  const double settled = position.FindClock(*spec.time_column)->agreed.Settled();
  position.expired_before = std::max(position.expired_before, settled - *spec.retention.ms);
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
