#include "native/journal/position_keys.h"

#include <algorithm>
#include <span>
#include <utility>

#include "native/journal/records.h"
#include "native/net/sha256.h"

namespace millrace {
namespace {

// One whose holder has gone is remembered, since its position may still be there.
struct GivenKey {
  std::string key;
  std::string identity;
  std::string digest;
  bool was_held = false;
  bool is_held = false;
};

std::string Assign(GivenKey& given, std::string digest) {
  given.digest = std::move(digest);
  given.is_held = true;
  return given.key;
}

std::string UnusedKey(const std::string& identity, std::span<const GivenKey> given) {
  std::string key = identity;
  for (int number = 2; std::ranges::count(given, key, &GivenKey::key) > 0; ++number)
    key = absl::StrCat(identity, " #", number);
  return key;
}

std::vector<std::string> AssignAll(std::span<const KeyHolder> holders,
                                   std::vector<GivenKey>& given) {
  std::vector<std::string> keys(holders.size());
  for (const bool by_address : {true, false}) {
    for (size_t i = 0; i < holders.size(); ++i) {
      if (!keys[i].empty()) continue;
      const std::string& identity = holders[i].identity;
      const std::string digest = Sha256::Fingerprint(holders[i].address);
      const bool is_alone = std::ranges::count(holders, identity, &KeyHolder::identity) == 1 &&
                            std::ranges::count(given, identity, &GivenKey::identity) == 1;
      const auto found = std::ranges::find_if(given, [&](const GivenKey& each) {
        return !each.is_held && each.identity == identity &&
               (by_address ? each.digest == digest : each.was_held || is_alone);
      });
      if (found != given.end()) {
        keys[i] = Assign(*found, digest);
      } else if (!by_address) {
        keys[i] = Assign(given.emplace_back(UnusedKey(identity, given), identity), digest);
      }
    }
  }
  // If several addresses change at once, only their order tells them apart.
  std::ranges::stable_sort(given, {},
                           [&](const GivenKey& each) { return std::ranges::find(keys, each.key); });
  return keys;
}

}  // namespace

Task<std::vector<std::string>> AssignPositionKeys(Journal& journal, std::string reader,
                                                  std::vector<KeyHolder> holders) {
  const SourceOffsetKey place{"keys", std::move(reader)};
  const Json before =
      co_await journal.Read([&](Database& database) { return FindOffset(database, place); });
  std::vector<GivenKey> given;
  for (const Json& each : before.items())
    given.push_back({each["key"].text(), each["identity"].text(), each["address"].text(),
                     each["held"].is_true()});
  std::vector<std::string> keys = AssignAll(holders, given);

  Json after = Json::Array();
  for (const GivenKey& each : given) {
    after.Push(Json::Object({{"key", each.key},
                             {"identity", each.identity},
                             {"address", each.digest},
                             {"held", each.is_held}}));
  }
  // A full disk must not keep the server from starting, and no position moves meanwhile.
  if (!given.empty() && after.Write() != before.Write()) {
    (co_await Settled(journal.Write([&](Database& database) {
      RecordOffset(database, place, after);
    }))).IgnoreError();
  }
  co_return keys;
}

}  // namespace millrace
