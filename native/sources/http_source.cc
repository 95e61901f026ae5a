#include "native/sources/http_source.h"

#include <utility>

#include "core/protocol/http_feed.h"
#include "native/net/http_channel.h"
#include "native/sources/feed_source.h"

namespace millrace {
namespace {

HttpFeed::Reader ReaderFor(SourceHost::Retry retry) {
  if (retry == SourceHost::Retry::kDownloads) return HttpFeed::Reader::kQuery;
  return retry == SourceHost::Retry::kAlways ? HttpFeed::Reader::kServer
                                             : HttpFeed::Reader::kConnection;
}

// Moves bytes as the core's HttpFeed says. A body's input stays open while it is asked for again.
class HttpReader final : public SourceReader {
 public:
  HttpReader(Json target, SourceHost& host)
      : target_(std::move(target)), host_(host), feed_(ReaderFor(host.retry())) {
    if (host.retry() == SourceHost::Retry::kNever) target_.Set("reconnect", false);
  }

  Task<> Read(SourceSink& sink, std::stop_token stop) override {
    sink_ = &sink;
    store_ = sink.store();
    if (store_ != nullptr) Restore(co_await store_->Recall());
    co_await Supervise(host_, stop, [this](auto& attempt) { return Run(attempt); });
    // A stored position goes on from the middle of a record.
    if (store_ == nullptr || !stop.stop_requested()) EndBody(/*whole=*/false);
  }

  Json Position() override {
    if (store_ == nullptr) return {};
    return Json::Object({{"body", feed_.Position()},
                         {"primer", is_in_body_ && !skips_ ? store_->SaveFramer() : Json()},
                         {"lastEventId", LastEventId()}});
  }

 private:
  using Attempt = ConnectionSupervisor::Attempt;

  void Restore(const Json& position) {
    feed_.Restore(position["body"]);
    stored_event_id_ = position["lastEventId"].text();
    skip_goal_ = feed_.download().length();
    is_in_body_ = skip_goal_ > 0;
    skips_ = is_in_body_ && (feed_.has_ended() || !store_->RestoreFramer(position["primer"]));
    if (skips_) feed_.ForgetValidator();
  }

  std::string LastEventId() const {
    return sink_->event_progress().last_id.value_or(stored_event_id_);
  }

  Task<> Run(Attempt& attempt) {
    const absl::Status outcome = co_await Settled(Fetch(attempt));
    if (const std::optional<double> retry_ms = sink_->event_progress().retry_ms)
      attempt.policy().SetRetryTime(*retry_ms);
    if (feed_.has_advanced()) attempt.policy().Progressed();
    attempt.reconnect = outcome.ok() ? feed_.AsksAgain() : feed_.RetriesLoss();
    Must(outcome);
  }

  Task<> Fetch(Attempt& attempt) {
    using enum HttpFeed::Content;
    const std::unique_ptr<HttpChannel> channel =
        co_await OpenHttp(target_, feed_.Request(target_, LastEventId()), {attempt.stop_token()});
    if (!feed_.Accepts(channel->status()))
      throw Failure(HttpFailure(channel->status(), channel->headers()["retry-after"].text()));
    const bool had_ended = feed_.has_ended();
    const HttpFeed::Content content = Must(feed_.Answered(channel->status(), channel->headers()));
    attempt.Opened(StaleAfterOf(target_));
    if (content != kRestOfBody) channel->DetectCompression();
    if (content == kEvents) {
      StopSkipping(had_ended);
      EndBody(/*whole=*/false);
      co_await ReadEvents(*channel, attempt);
    } else if (content != kNothing) {
      co_await ReadBody(*channel, attempt);
    }
  }

  Task<> ReadEvents(HttpChannel& channel, Attempt& attempt) {
    sink_->Begin(Channel::Framing::kEvents);
    absl::Status outcome = co_await Settled(ReadUntilEnd(channel, *sink_, &attempt));
    outcome.Update(Catching([&] { sink_->End(outcome.ok()); }));
    co_await sink_->Drain();
    sink_->Begin(Channel::Framing::kBytes);
    Must(outcome);
  }

  Task<> ReadBody(HttpChannel& channel, Attempt& attempt) {
    // Even a body of nothing is an input.
    is_in_body_ |= feed_.download().caught_up();
    while (true) {
      attempt.Listening();
      std::optional<std::string_view> text = co_await channel.Read();
      attempt.Heard();
      if (!text) break;
      if (channel.is_compressed()) feed_.ForgetValidator();
      while (!text->empty()) {
        const std::string_view step = text->substr(0, sink_->step_bytes());
        text->remove_prefix(step.size());
        Take(step);
        co_await sink_->Room();
      }
    }
    const bool had_ended = feed_.has_ended();
    if (const absl::Status change = feed_.Ended(); !change.ok()) Abandon(change, had_ended);
    if (channel.has_unverified_end()) feed_.NoteUnverifiedEnd();
    PassOnWarning();
    EndBody(/*whole=*/!channel.has_unverified_end());
  }

  // The position moves with the bytes that the sink has, so this must not wait.
  void Take(std::string_view text) {
    const bool had_ended = feed_.has_ended();
    const absl::StatusOr<Download::Reading> reading = feed_.Read(text);
    if (!reading.ok()) Abandon(reading.status(), had_ended);
    PassOnWarning();
    if (reading->match == Download::Match::kOther) {
      StopSkipping(had_ended);
      EndBody(/*whole=*/false);
      AddToBody(reading->lead);
    } else if (skips_) {
      Skip(text.substr(0, reading->repeated), had_ended);
    }
    AddToBody(text.substr(reading->repeated));
  }

  // An attempt that was cut has shown the framer a part of what this one repeats.
  void Skip(std::string_view repeated, bool had_ended) {
    const uint64_t end = std::min(feed_.download().offset(), skip_goal_);
    if (end > skipped_) {
      Must(
          store_->Skip(repeated.substr(repeated.size() - (end - skipped_)), Splitter::Edge::kMore));
      skipped_ = end;
    }
    if (feed_.download().caught_up()) StopSkipping(had_ended);
  }

  void StopSkipping(bool had_ended) {
    if (std::exchange(skips_, false)) Must(store_->FinishSkipping(had_ended));
  }

  void AddToBody(std::string_view text) {
    if (text.empty()) return;
    is_in_body_ = true;
    sink_->Add(text);
  }

  void EndBody(bool whole) {
    if (std::exchange(is_in_body_, false) && !skips_) sink_->End(whole);
  }

  [[noreturn]] void Abandon(const absl::Status& change, bool had_ended) {
    StopSkipping(had_ended);
    EndBody(/*whole=*/false);
    throw Failure(change);
  }

  void PassOnWarning() {
    if (const absl::Status warning = feed_.TakeWarning(); !warning.ok()) sink_->NoteFault(warning);
  }

  Json target_;
  SourceHost& host_;
  HttpFeed feed_;
  SourceSink* sink_ = nullptr;
  PositionStore* store_ = nullptr;
  std::string stored_event_id_;
  bool is_in_body_ = false;

  // After a restart with no reader state, the framer must be shown the text that is stored.
  bool skips_ = false;
  uint64_t skipped_ = 0;
  uint64_t skip_goal_ = 0;
};

class HttpSource final : public Source {
 public:
  explicit HttpSource(Json target)
      : Source({.name = ShownTarget(target),
                .wanted_events = WantedEvents(target),
                .address = target["url"].text()}),
        target_(std::move(target)) {}

  Task<> Open(SourceHost& host) const override {
    HttpReader reader(target_, host);
    co_await host.Run(reader, host.stop_token());
  }

 private:
  static std::vector<std::string> WantedEvents(const Json& target) {
    std::vector<std::string> names;
    for (const Json& name : target["events"].items()) names.push_back(name.text());
    return names;
  }

  Json target_;
};

}  // namespace

absl::StatusOr<SourcePtr> CreateHttpSource(const SourceSpec& spec) {
  Json typed = Json::Object({{"url", spec.address}, {"headers", spec.flags.headers}});
  if (!spec.flags.events.empty()) typed.Add("events", Json::Array(spec.flags.events));
  MR_ASSIGN_OR_RETURN(Json target,
                      CheckFeedTarget(spec.typed() ? typed : spec.config, spec.may_be_binary));
  return std::make_shared<HttpSource>(std::move(target));
}

}  // namespace millrace
