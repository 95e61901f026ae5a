#include "native/sinks/webhook.h"

#include <utility>

#include "core/base/limits.h"
#include "core/base/time/calendar.h"
#include "core/formats/common/output/text_encoder.h"
#include "core/protocol/target.h"
#include "native/net/http_channel.h"
#include "native/net/sha256.h"
#include "native/net/url.h"
#include "native/sinks/destination.h"

namespace millrace {
namespace {

// Below what most servers take by default.
constexpr size_t kPostBytes = 64 * kKiB;

class WebhookDestination final : public Destination {
 public:
  explicit WebhookDestination(Webhook webhook)
      : Destination({webhook.name(), webhook.identity()}), webhook_(std::move(webhook)) {}

  Task<> Open(Session session) const override {
    co_await session.use([&](OutgoingRows& rows) { return PostAll(rows, session.stop); });
  }

 private:
  Task<> PostAll(OutgoingRows& outgoing, std::stop_token stop) const {
    const JsonRowWriter writer(outgoing.schema, /*marks_floats=*/true);
    for (size_t row = outgoing.sent; row < outgoing.rows.rows(); outgoing.sent = row) {
      const size_t first = row;
      std::string body;
      for (; row < outgoing.rows.rows() && body.size() < kPostBytes; ++row) {
        absl::StrAppend(&body, row == first ? "[" : ",", R"({"id":")", outgoing.IdOf(row),
                        R"(","row":)");
        writer.Append(outgoing.rows, row, SIZE_MAX, body);
        body += '}';
      }
      co_await webhook_.Post(body + "]", absl::StrCat(outgoing.IdOf(first), "+", row - first),
                             stop);
    }
  }

  Webhook webhook_;
};

}  // namespace

absl::StatusOr<Webhook> Webhook::Parse(const Json& given) {
  const Json config = given.is_object() ? given : Json::Object({{"url", given}});
  Options options(config, "a webhook");
  options.Any("headers");
  const absl::StatusOr<Url> url = Url::Parse(options.Any("url").text());
  MR_RETURN_IF_ERROR(options.Finish());
  if (!url.ok() || (url->endpoint.scheme != "http" && url->endpoint.scheme != "https"))
    return BadOption("a webhook must be an address that starts with http:// or https://");
  Webhook webhook;
  MR_ASSIGN_OR_RETURN(webhook.target_, CheckTarget(config, /*binary=*/false));
  webhook.name_ = absl::StrCat(url->endpoint.scheme, "://", url->authority);
  webhook.identity_ = "webhook:" + Sha256::Fingerprint(url->authority + url->target);
  return webhook;
}

Task<> Webhook::Post(std::string body, std::string id, std::stop_token stop) const {
  const std::stop_source over;
  const std::stop_callback relay(stop, [&] { over.request_stop(); });
  bool is_late = false;
  const auto watch = [&]() -> Task<> {
    is_late = co_await Elapse(kOpenTimeoutMs, over.get_token());
    over.request_stop();
  };
  TaskGroup watching(co_await boost::asio::this_coro::executor);
  watching.Start(watch());
  const absl::Status outcome = co_await Settled(PostJson(
      target_, Json::Object({{"idempotency-key", id}}), std::move(body), over.get_token()));
  over.request_stop();
  Must(co_await watching.Join());
  if (is_late) throw Failure(ConnectFailed("no answer within ", kOpenTimeoutMs / kSecondMs, " s"));
  Must(outcome);
}

absl::StatusOr<DestinationPtr> CreateWebhookDestination(const Json& config) {
  MR_ASSIGN_OR_RETURN(Webhook webhook, Webhook::Parse(config));
  return std::make_shared<WebhookDestination>(std::move(webhook));
}

}  // namespace millrace
