// An answer is a status and some bytes, cut into messages. Each starts with a ChunkHeader.

#include "native/cluster/remote_calls.h"

#include "core/base/archive.h"

namespace millrace {
namespace {

struct ChunkHeader {
  uint64_t offset = 0;  // NATS may drop a message, which this shows.
  uint64_t total = 0;   // It is 0 while the answer is being worked out.
};

std::string ChunkOf(const ChunkHeader& header, std::string_view bytes) {
  WireWriter out;
  out.Put(header);
  out.PutArray<char>(bytes);
  return std::move(out).Take();
}

}  // namespace

RemoteCalls::RemoteCalls(const ClusterSettings& settings, const NatsLink& link,
                         boost::asio::any_io_executor executor, Answerer answerer)
    : settings_(settings),
      link_(link),
      answerer_(std::move(answerer)),
      answering_(std::move(executor)) {}

NatsConnection::Subscription RemoteCalls::Serve(NatsConnection& connection,
                                                std::string_view server) {
  return connection.Subscribe(
      settings_.Subject(absl::StrCat("calls.", server)), [this](const NatsMessage& message) {
        if (!message.reply.empty())
          answering_.Start(Answer(std::string(message.body), std::string(message.reply)));
      });
}

Task<> RemoteCalls::Answer(std::string request, std::string inbox) {
  const std::shared_ptr<NatsConnection> connection = link_.Get();
  const std::stop_source done;
  const auto show_life = [&]() -> Task<> {
    while (co_await Elapse(settings_.tick_ms(), done.get_token()))
      connection->Publish(inbox, ChunkOf({}, ""));
  };
  TaskGroup beside(co_await boost::asio::this_coro::executor);
  beside.Start(show_life());
  std::string result;
  const auto work = [&]() -> Task<> { result = co_await answerer_(std::move(request)); };
  WireWriter out;
  Archive(co_await Settled(work()), out);
  done.request_stop();
  Must(co_await beside.Join());

  const std::string answer = std::move(out).Take() + result;
  const size_t step = connection->max_bytes() - sizeof(ChunkHeader);
  for (size_t offset = 0; offset < answer.size(); offset += step) {
    if (offset > 0) co_await connection->Flush();
    connection->Publish(
        inbox, ChunkOf({offset, answer.size()}, std::string_view(answer).substr(offset, step)));
  }
}

Task<std::string> RemoteCalls::Call(std::string server, std::string request) const {
  const std::shared_ptr<NatsConnection> connection = link_.Get();
  if (request.size() > connection->max_bytes())
    throw Failure(LimitExceeded("the question is larger than the broker's limit for a message"));
  std::string answer;
  uint64_t messages = 0;
  std::optional<absl::Status> outcome;
  const std::string inbox = NatsConnection::NewInbox();
  const NatsConnection::Subscription subscription =
      connection->Subscribe(inbox, [&](const NatsMessage& message) {
        ++messages;
        WireReader in(message.body);
        const auto header = in.Get<ChunkHeader>();
        if (outcome) return;
        if (!in.ok()) outcome = ConnectFailed("its server is gone");
        if (header.total == 0) return;
        if (header.offset != answer.size()) outcome = ConnectFailed("some of its answer was lost");
        answer += in.Skip(in.remaining());
        if (!outcome && answer.size() == header.total) outcome.emplace();
      });
  connection->Publish(settings_.Subject("calls." + server), request, inbox);
  while (!outcome) {
    const double patience_ms = ClusterSettings::kSilentTicks * settings_.tick_ms();
    if (!co_await connection->Until([&, heard = messages] { return messages != heard; },
                                    patience_ms))
      throw Failure(ConnectFailed("its server does not answer"));
  }
  Must(*outcome);
  WireReader in(answer);
  Unarchive(in, *outcome);
  Must(*outcome);
  co_return answer.substr(answer.size() - in.remaining());
}

}  // namespace millrace
