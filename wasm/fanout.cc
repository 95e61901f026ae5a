// An emitter without its sockets. Rows come as BatchFromBytes() reads them.

#include "core/formats/common/output/fanout.h"

#include <memory>
#include <optional>

#include "core/base/web_page.h"
#include "core/formats/feed_options.h"
#include "core/vector/batch_bytes.h"
#include "wasm/bridge.h"

namespace millrace::wasm {

template <>
struct Conversion<EmitterOptions::Transport>
    : NamedEnum<EmitterOptions::Transport, EmitterOptions::kTransportNames> {};

namespace {

struct RowCounts {
  double waiting = 0;
  double unsent = 0;
  double sent = 0;
  double dropped = 0;
};

// Keeps the last delivery, so that its messages can be read in place.
class BoundFanout {
 public:
  static absl::StatusOr<std::unique_ptr<BoundFanout>> Create(const std::string& options) {
    MR_ASSIGN_OR_RETURN(const Json parsed, Json::Parse(options));
    MR_ASSIGN_OR_RETURN(EmitterOptions read, EmitterOptions::Read(parsed));
    return std::make_unique<BoundFanout>(std::move(read));
  }

  explicit BoundFanout(EmitterOptions options)
      : options_(std::move(options)), fanout_([this] { return options_.feed.CreateEncoder(); }) {}

  const Schema& schema() const { return fanout_.schema(); }
  const std::string& host() const { return options_.host; }
  uint32_t port() const { return options_.port; }
  EmitterOptions::Transport transport() const { return options_.transport; }

  bool AllowsOrigin(const std::string& origin) const {
    return MayReadFeed(origin, options_.origins);
  }
  static bool IsHttp(const Input& greeting) {
    return DetectHttpRequest(greeting.view()) == Greeting::kHttp;
  }

  absl::Status Add(const Input& rows) {
    MR_ASSIGN_OR_RETURN(const RecordBatch batch, BatchFromBytes(rows.view(), schema()));
    return fanout_.Add(batch, batch.rows());
  }

  void Join(uint32_t receiver) { delivery_ = fanout_.Join(receiver); }
  void End(uint32_t receiver) { delivery_ = fanout_.End(receiver); }
  void Sent(uint32_t receiver) { fanout_.Sent(receiver); }
  void Leave(uint32_t receiver) { fanout_.Leave(receiver); }

  // Gives the receiver of the new delivery, if there is one.
  std::optional<double> Deal() {
    std::optional<Fanout::Delivery> delivery = fanout_.Deal();
    if (!delivery) return std::nullopt;
    delivery_ = *std::move(delivery);
    return delivery_.receiver;
  }

  std::vector<BytesView> ViewDelivery() const {
    std::vector<BytesView> views;
    views.reserve(delivery_.messages.size());
    for (const std::string& message : delivery_.messages) views.push_back({message});
    return views;
  }

  RowCounts Counts() const {
    const auto& [waiting, unsent, sent, dropped] = fanout_.counts();
    return {static_cast<double>(waiting), static_cast<double>(unsent), static_cast<double>(sent),
            static_cast<double>(dropped)};
  }

 private:
  EmitterOptions options_;
  Fanout fanout_;
  Fanout::Delivery delivery_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(fanout) {
  Conversion<EmitterOptions::Transport>::Register();
  emscripten::value_object<RowCounts>("RowCounts")
      .field("waitingRows", &RowCounts::waiting)
      .field("unsentRows", &RowCounts::unsent)
      .field("sentRows", &RowCounts::sent)
      .field("droppedRows", &RowCounts::dropped);
  emscripten::class_<BoundFanout>("Fanout")
      .class_function("create(options)", &BoundFanout::Create)
      .function("columns", &BoundFanout::schema)
      .function("host", &BoundFanout::host)
      .function("port", &BoundFanout::port)
      .function("transport", &BoundFanout::transport)
      .function("allowsOrigin(origin)", &BoundFanout::AllowsOrigin)
      .class_function("isHttp(greeting)", &BoundFanout::IsHttp)
      .function("add(rows)", &BoundFanout::Add)
      .function("join(receiver)", &BoundFanout::Join)
      .function("end(receiver)", &BoundFanout::End)
      .function("sent(receiver)", &BoundFanout::Sent)
      .function("leave(receiver)", &BoundFanout::Leave)
      .function("deal", &BoundFanout::Deal)
      .function("viewDelivery", &BoundFanout::ViewDelivery)
      .function("counts", &BoundFanout::Counts);
}

}  // namespace millrace::wasm
