#include "native/sources/brokers/broker_reader.h"

#include <utility>

#include "native/base/unpacker.h"
#include "native/sources/feed_source.h"

namespace millrace {

Task<> BrokerReader::Read(SourceSink& sink, std::stop_token stop) {
  sink_ = &sink;
  sink.Begin(Channel::Framing::kMessages);
  if (PositionStore* const store = sink.store()) {
    const Json saved = co_await store->Recall();
    if (!saved.is_null()) Restore(saved);
    // It is of no use if the stream's format has been changed.
    if (!Catching([&] { store->RestoreFramer(saved["framer"]); }).ok())
      Catching([&] { sink.End(/*whole=*/false); }).IgnoreError();
  }
  co_await Supervise(host_, std::move(stop),
                     [this](Attempt& attempt) { return TryToConnect(attempt); });
}

// A broker that is coming back may for a moment know neither its users nor its streams.
Task<> BrokerReader::TryToConnect(Attempt& attempt) {
  attempt.reconnect = host_.retry() >= SourceHost::Retry::kConnections;
  if (address_.hosts.size() > 1) attempt.policy().SetLongestWait(kFirstRetryMs);
  const absl::Status outcome = co_await Settled(Connect(attempt));
  host_.Started();
  const bool is_missing = absl::IsNotFound(outcome);
  if (was_open_ || (is_missing && host_.retry() == SourceHost::Retry::kAlways))
    throw Failure(ConnectFailed(outcome.message()));
  throw Failure(is_missing ? ConnectRefused(outcome.message()) : outcome);
}

Json BrokerReader::Position() {
  Json place = Place();
  if (place.is_null() || sink_->store() == nullptr) return place;
  if (Json latest = sink_->store()->SaveFramer(); !latest.is_null()) framer_ = std::move(latest);
  place.Add("framer", framer_);
  return place;
}

void BrokerReader::Add(BrokerMessage message) {
  const std::optional<std::string> text = Decompressed(message.body);
  if (text) message.body = *text;
  sink_->Add(message);
}

Task<> BrokerReader::Store() {
  if (sink_->store() != nullptr) co_await sink_->store()->Flush();
}

void BrokerReader::NoteOpened(Attempt& attempt) {
  was_open_ = true;
  attempt.Opened(std::nullopt);
  host_.Started();
}

void BrokerReader::NoteGap(std::string_view what) {
  sink_->NoteFault(BadInput("there is a gap: ", what));
}

}  // namespace millrace
