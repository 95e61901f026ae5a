// A JetStream stream, through a consumer that is made anew for each connection and keeps nothing.
// The place is the reader's own, so there is nothing that a crash could leave half acknowledged.

#include <algorithm>
#include <utility>

#include "absl/time/time.h"
#include "core/base/text/text.h"
#include "native/net/nats/jetstream.h"
#include "native/sources/brokers/broker_reader.h"

namespace millrace {
namespace {

constexpr int64_t kNanosecondsPerMs = 1'000'000;
constexpr double kHeartbeatMs = 1000;
constexpr int kMissedHeartbeats = 4;
constexpr int kBeatsPerCheck = 5;

// What the subject for acknowledgements says of a message.
struct Delivery {
  // $JS.ACK.[domain.account.]stream.consumer.count.sequence.number.time.pending[.token]
  //
  // `prefix` is all before the sequence, which a consumer's messages share.
  static Delivery Parse(std::string_view subject, std::string& prefix) {
    if (prefix.empty() || !subject.starts_with(prefix)) {
      std::string_view rest = subject;
      for (int left = std::ranges::count(subject, '.') > 8 ? 7 : 5; left > 0; --left)
        TakeToken(rest, '.');
      prefix = subject.substr(0, subject.size() - rest.size());
    }
    subject.remove_prefix(prefix.size());
    const auto take = [&](auto& number) { return ReadWhole(TakeToken(subject, '.'), number); };
    Delivery read;
    if (take(read.sequence) && take(read.number) && take(read.time_ns) && take(read.pending))
      return read;
    throw Failure(ConnectFailed("a message came without its place in the stream"));
  }

  uint64_t sequence = 0;
  uint64_t number = 0;  // Among those of this consumer, from 1.
  int64_t time_ns = 0;
  uint64_t pending = 0;
};

uint64_t NumberIn(std::string_view text) {
  uint64_t number = 0;
  return ReadWhole(text, number) ? number : 0;
}

// An empty stream's times are of the year 1, which is taken as 0.
int64_t NanosecondsOf(const Json& text) {
  absl::Time time;
  const bool is_time = absl::ParseTime(absl::RFC3339_full, text.text(), &time, nullptr);
  return is_time ? std::max<int64_t>(absl::ToUnixNanos(time), 0) : 0;
}

class JetStreamReader final : public BrokerReader {
 public:
  using BrokerReader::BrokerReader;

  void Acknowledge(const Json& /*position*/) override { host_.NoteLag(pending_.value_or(0)); }

 private:
  struct Cursor {
    uint64_t sequence = 0;  // Of the last message read.
    int64_t time_ns = 0;
    uint64_t passed = 0;   // None up to here is still to be read.
    bool by_time = false;  // The sequences say nothing, so it goes on after that time.
  };

  Json Place() const override {
    if (!cursor_) return {};
    return Json::Object({{"sequence", cursor_->sequence},
                         {"time", cursor_->time_ns},
                         {"passed", cursor_->passed},
                         {"byTime", cursor_->by_time}});
  }

  void Restore(const Json& place) override {
    cursor_ = {place["sequence"].count(), static_cast<int64_t>(place["time"].integer().value_or(0)),
               place["passed"].count(), place["byTime"].is_true()};
  }

  Task<> Connect(Attempt& attempt) override {
    NatsConnection connection(address_);
    connection.SetPace([this] { return sink().Room(); });
    co_await connection.Run(attempt.stop_token(), [&] { return Consume(connection, attempt); });
  }

  Task<> Consume(NatsConnection& connection, Attempt& attempt) {
    const Json info = co_await FindAddressedStream(connection, address_);
    Inspect(info["config"]);
    cursor_ ? CheckCursor(info["state"]) : BeginAt(info["state"]);
    if (!backlog_end_) backlog_end_ = co_await FindEnd(connection);
    co_await Store();

    delivered_ = end_at_check_ = 0;
    pending_.reset();
    const std::string inbox = NatsConnection::NewInbox();
    const NatsConnection::Subscription subscription =
        connection.Subscribe(inbox, [&](const NatsMessage& message) {
          ++heard_;
          message.status() == 100 && message.subject == inbox ? TakeControl(message, connection)
                                                              : Take(message);
        });
    co_await CallJetStream(connection, "CONSUMER.CREATE." + address_.stream, Consumer(inbox));
    NoteOpened(attempt);
    co_await Watch(connection);
  }

  // The sequence of the last message that is wanted, or 0. It is the stream's leader that answers,
  // whereas the consumer may be on a replica that is behind.
  Task<uint64_t> FindEnd(NatsConnection& connection) {
    const Json last = co_await FindStoredMessage(
        connection, address_.stream,
        Json::Object({{"last_by_subj", reads_all_ ? ">" : address_.subject}}));
    co_return cursor_->by_time&& NanosecondsOf(last["time"]) <= cursor_->time_ns
        ? 0
        : last["seq"].count();
  }

  // A consumer is lost without a word if its node dies.
  Task<> Watch(NatsConnection& connection) {
    const auto is_level = [this] { return has_backlog_ && cursor_->passed >= backlog_end_; };
    for (int missed = 0, beats = 1; missed < kMissedHeartbeats; ++beats) {
      const uint64_t heard = heard_;
      if (co_await connection.Until(is_level, kHeartbeatMs)) {
        co_await Store();
        has_backlog_ = false;
        host_.CaughtUp();
      }
      missed = heard_ == heard && !connection.is_held_back() ? missed + 1 : 0;
      if (beats % kBeatsPerCheck == 0) co_await CheckQuiet(connection);
    }
    throw Failure(ConnectFailed("the stream has gone silent"));
  }

  // For a consumer that says it has no more: it is wrong if it was behind last time and has not
  // moved.
  Task<> CheckQuiet(NatsConnection& connection) {
    const bool has_moved = std::exchange(delivered_at_check_, delivered_) != delivered_;
    if (has_moved || connection.is_held_back()) co_return;
    if (cursor_->passed < end_at_check_)
      throw Failure(ConnectFailed("its replica of the stream is behind"));
    end_at_check_ = co_await FindEnd(connection);
    // Its progress among other subjects' messages tells whether their removal is a gap.
    if (std::exchange(passed_at_check_, cursor_->passed) != cursor_->passed) co_await Store();
  }

  void Inspect(const Json& config) {
    if (config["retention"].text() != "limits") {
      throw Failure(
          ConnectRefused(absl::StrCat("the stream ", Quoted(address_.stream),
                                      " drops what has been delivered, so a restart could not "
                                      "read it again; give it the retention 'limits'")));
    }
    const auto is_covered = [this](const Json& subject) { return address_.Covers(subject.text()); };
    reads_all_ =
        address_.subject == ">" || (config["mirror"].is_null() && config["sources"].is_null() &&
                                    std::ranges::all_of(config["subjects"].items(), is_covered));
    replaces_messages_ = config["max_msgs_per_subject"].number() > 0;
  }

  void BeginAt(const Json& state) {
    const uint64_t last = state["last_seq"].count();
    if (from_ == kStart) {
      cursor_ = {.passed = std::max<uint64_t>(state["first_seq"].count(), 1) - 1};
    } else if (from_ == kNow) {
      cursor_ = {last, NanosecondsOf(state["last_ts"]), last};
    } else {
      const double ms = std::clamp(from_, 0.0, static_cast<double>(INT64_MAX / kNanosecondsPerMs));
      cursor_ = {.time_ns = (static_cast<int64_t>(ms) * kNanosecondsPerMs) - 1, .by_time = true};
    }
  }

  void CheckCursor(const Json& state) {
    const uint64_t first = state["first_seq"].count();
    Cursor& cursor = *cursor_;
    if (cursor.by_time) return;
    if (state["last_seq"].count() < cursor.sequence ||
        (first <= cursor.sequence && NanosecondsOf(state["first_ts"]) > cursor.time_ns)) {
      NoteGap(absl::StrCat("the stream no longer has message ", cursor.sequence,
                           " as it was read, so it has been made again or has lost its end; "
                           "reading goes on from that message's time"));
      cursor = {.time_ns = cursor.time_ns, .by_time = true};
    } else if (first > cursor.passed + 1) {
      if (!replaces_messages_) NoteLost(first - cursor.passed - 1);
      cursor.passed = first - 1;
    }
  }

  void NoteLost(uint64_t count) {
    NoteGap(absl::StrCat(reads_all_ ? "" : "up to ", count, " messages after number ",
                         cursor_->passed, " were removed from the stream before they were read"));
  }

  Json Consumer(const std::string& inbox) const {
    const auto nanoseconds = [](double ms) { return static_cast<int64_t>(ms) * kNanosecondsPerMs; };
    Json config = Json::Object({{"deliver_subject", inbox},
                                {"ack_policy", "none"},
                                {"flow_control", true},
                                {"idle_heartbeat", nanoseconds(kHeartbeatMs)},
                                {"num_replicas", 1},
                                {"mem_storage", true},
                                {"description", "millrace"}});
    if (!reads_all_) config.Add("filter_subject", address_.subject);
    config.Add("deliver_policy", cursor_->by_time ? "by_start_time" : "by_start_sequence");
    if (cursor_->by_time) {
      config.Add("opt_start_time",
                 absl::FormatTime(absl::RFC3339_full, absl::FromUnixNanos(cursor_->time_ns + 1),
                                  absl::UTCTimeZone()));
    } else {
      config.Add("opt_start_seq", cursor_->sequence + 1);
    }
    return Json::Object({{"stream_name", address_.stream}, {"config", std::move(config)}});
  }

  void Take(const NatsMessage& message) {
    const Delivery delivery = Delivery::Parse(message.reply, reply_prefix_);
    if (delivery.number != ++delivered_)
      throw Failure(ConnectFailed("a message was lost on its way"));
    const std::optional<uint64_t> was_pending = std::exchange(pending_, delivery.pending);
    Cursor& cursor = *cursor_;
    // A replica that is behind starts its consumer earlier than it was asked to.
    if (cursor.by_time ? delivery.time_ns <= cursor.time_ns : delivery.sequence <= cursor.sequence)
      return;

    // Among other subjects' messages, only the count of those pending shows that some have gone.
    const bool has_jumped = delivery.sequence > cursor.passed + 1 && !cursor.by_time;
    if (has_jumped && !replaces_messages_ && (reads_all_ || was_pending > delivery.pending + 1))
      NoteLost(delivery.sequence - cursor.passed - 1);
    cursor = {delivery.sequence, delivery.time_ns, delivery.sequence};
    const int64_t time_ms = delivery.time_ns / kNanosecondsPerMs;
    Add({.body = message.body, .subject = message.subject, .time = static_cast<double>(time_ms)});
  }

  // A request to say that all before it has been taken, or else a heartbeat.
  void TakeControl(const NatsMessage& message, NatsConnection& connection) {
    if (!message.reply.empty()) return connection.Publish(message.reply, "");
    if (NumberIn(message.Header("Nats-Last-Consumer")) != delivered_)
      throw Failure(ConnectFailed("a message was lost on its way"));
    if (const std::string_view stalled = message.Header("Nats-Consumer-Stalled"); !stalled.empty())
      return connection.Publish(stalled, "");
    cursor_->passed = std::max(cursor_->passed, NumberIn(message.Header("Nats-Last-Stream")));
    pending_ = 0;
    host_.NoteLag(0);
  }

  std::optional<Cursor> cursor_;
  std::optional<uint64_t> backlog_end_;  // As it was at the start.
  bool has_backlog_ = true;

  // Of the present connection.
  bool reads_all_ = false;          // No message of the stream is of another subject.
  bool replaces_messages_ = false;  // It keeps only each subject's latest, so holes are no loss.
  uint64_t delivered_ = 0;
  uint64_t heard_ = 0;
  std::string reply_prefix_;
  std::optional<uint64_t> pending_;
  uint64_t delivered_at_check_ = 0;
  uint64_t end_at_check_ = 0;
  uint64_t passed_at_check_ = 0;
};

}  // namespace

std::unique_ptr<BrokerReader> CreateJetStreamReader(const BrokerReader::Context& context) {
  return std::make_unique<JetStreamReader>(context);
}

}  // namespace millrace
