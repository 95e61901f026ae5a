#include "native/cluster/stray_subjects.h"

#include <algorithm>

#include "core/base/text/text.h"
#include "native/net/nats/jetstream.h"

namespace millrace {

Task<> PartedSubject::CheckForStrays(std::stop_token stop) const {
  const std::string pattern = ForAnyPart(address.subject);
  Json info;
  NatsConnection connection(address);
  co_await connection.Run(std::move(stop), [&]() -> Task<> {
    info = co_await CallJetStream(connection, "STREAM.INFO." + address.stream,
                                  Json::Object({{"subjects_filter", pattern}}));
  });
  const auto place =
      std::ranges::count(address.subject.substr(0, address.subject.find(kPartPlaceholder)), '.');
  for (const std::string& subject : info["state"]["subjects"].keys()) {
    std::string_view rest = subject;
    for (auto left = place; left > 0; --left) TakeToken(rest, '.');
    const std::string_view token = TakeToken(rest, '.');
    if (uint32_t part = 0; ReadWhole(token, part) && part < parts && absl::StrCat(part) == token)
      continue;
    throw Failure(BadInput(address.Shown(), ": nothing reads the subject ", Quoted(subject),
                           ", since its parts go from 0 to ", parts - 1));
  }
}

}  // namespace millrace
