#include "native/cluster/agreement.h"

#include "core/base/text/text.h"
#include "native/net/sha256.h"

namespace millrace {
namespace {

constexpr const char* kConfigurationKey = "configuration";

}  // namespace

Agreement::Agreement(const ClusterSettings& settings, const KeyValue& store, const Roster& roster,
                     const Terms& terms)
    : settings_(settings),
      store_(store),
      roster_(roster),
      own_(Json::Object({{"fingerprints", terms.fingerprints}, {"parts", terms.parts}})),
      fingerprint_(Sha256::Fingerprint(own_.Write())) {}

Task<> Agreement::Join() {
  while (true) {
    const auto [revision, agreed] = co_await store_.Get(kConfigurationKey);
    revision_ = revision;
    if (agreed.Write() == own_.Write()) co_return;
    CheckParts(agreed);
    if (!agreed.is_null()) co_await Sleep(2 * settings_.tick_ms());
    for (const Roster::Server& server : roster_.Servers()) {
      if (agreed.is_null() || server.configuration == fingerprint_) continue;
      throw Failure(BadOption(FindDifference(agreed), " is not as the server ", server.name,
                              " of the cluster ", Quoted(settings_.name),
                              " has it; to change it, first stop all its servers"));
    }
    co_await store_.CompareAndSet(kConfigurationKey, revision, own_);
  }
}

Task<> Agreement::Check() {
  const auto [revision, agreed] = co_await store_.Get(kConfigurationKey);
  if (revision == 0) co_await store_.CompareAndSet(kConfigurationKey, 0, own_);
  if (revision <= revision_ || agreed.Write() == own_.Write()) co_return;
  throw Failure(BadOption(FindDifference(agreed), " was changed in the cluster ",
                          Quoted(settings_.name), " while this server was away"));
}

void Agreement::CheckParts(const Json& other) const {
  for (const std::string& stream : own_["parts"].keys()) {
    const Json& then = other["parts"][stream];
    if (then.is_null() || then.count() == own_["parts"][stream].count()) continue;
    throw Failure(BadOption("the stream ", Quoted(stream), " has ", then.count(),
                            " parts in the cluster ", Quoted(settings_.name),
                            ", and that cannot change; give the stream or the cluster a new name"));
  }
}

std::string Agreement::FindDifference(const Json& other) const {
  for (const Json* side : {&own_, &other}) {
    for (const std::string& piece : (*side)["fingerprints"].keys()) {
      if (own_["fingerprints"][piece].text() != other["fingerprints"][piece].text()) return piece;
    }
  }
  return "the order of the streams or views";
}

}  // namespace millrace
