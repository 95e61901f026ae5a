#include "native/cluster/key_value.h"

namespace millrace {
namespace {

// Writes that race are next to each other in the broker's log, so this need not be long.
constexpr int64_t kDuplicateWindowNs = 5'000'000'000;

}  // namespace

Task<> KeyValue::MakeIfMissing(std::optional<uint64_t> replicas) const {
  return link_.MakeStreamIfMissing(Json::Object({{"name", "KV_" + bucket_},
                                                 {"subjects", Json::Array({SubjectOf(">")})},
                                                 {"max_msgs_per_subject", 1},
                                                 {"duplicate_window", kDuplicateWindowNs},
                                                 {"deny_delete", true}}),
                                   replicas);
}

Task<KeyValue::Entry> KeyValue::Get(std::string key) const {
  const NatsLink::Stored stored =
      co_await link_.Fetch("KV_" + bucket_, Json::Object({{"last_by_subj", SubjectOf(key)}}));
  co_return Entry{stored.sequence, Json::Parse(stored.body).value_or(Json())};
}

// A cluster of nats-server 2.9 compares the revision before its nodes agree on an order, so two
// writes in flight can both pass. It compares ids afterwards, which lets only one of them in.
Task<std::optional<uint64_t>> KeyValue::CompareAndSet(std::string key, uint64_t revision,
                                                      Json value) const {
  try {
    co_return co_await link_.Store(SubjectOf(key), value.Write(),
                                   absl::StrCat("Nats-Expected-Last-Subject-Sequence: ", revision,
                                                "\r\nNats-Msg-Id: ", key, "@", revision, "\r\n"));
  } catch (const Failure& failure) {
    if (!absl::IsAborted(failure.status())) throw;
  }
  co_return std::nullopt;
}

}  // namespace millrace
