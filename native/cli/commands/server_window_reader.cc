#include <algorithm>
#include <mutex>
#include <thread>
#include <utility>

#include "core/formats/common/output/text_encoder.h"
#include "native/cli/commands/window_reader.h"
#include "native/cli/input/address.h"
#include "native/cli/output/figures.h"
#include "native/client/server_client.h"

namespace millrace {
namespace {

Result ResultOf(const Schema& schema, const Json& rows) {
  Result result{schema, RecordBatch(schema.types())};
  for (const Json& row : rows.items()) {
    for (size_t i = 0; i < schema.size(); ++i) {
      const Json& value = row[schema.names()[i]];
      Column& column = *result.frame.columns[i];
      if (column.is_string()) {
        column.PushString(value.is_string() ? std::optional<std::string_view>(value.text())
                                            : std::nullopt);
      } else {
        column.Push({.number = value.number(), .integer = value.integer()});
      }
    }
  }
  return result;
}

class ServerWindowReader final : public WindowReader {
 public:
  ServerWindowReader(Address address, bool on_screen)
      : address_(std::move(address)), on_screen_(on_screen) {}

  ~ServerWindowReader() override {
    signals_.OnInterrupt(this, nullptr);
    ended_.request_stop();
  }

  absl::Status Open(Json read, bool reconnect) {
    const Address::ServerWindow& window = *address_.window;
    signals_.OnInterrupt(this, [this] { ended_.request_stop(); });
    const auto changed = [this, reconnect](std::string_view state, uint64_t,
                                           const absl::Status& error) {
      if (state == "online") NoteTrouble("");
      if (state != "offline") return;
      if (!reconnect) return End(error);
      NoteTrouble(absl::StrCat("stale, since ", error.message(), "; trying again"));
    };
    MR_ASSIGN_OR_RETURN(host_, Host::Create());
    MR_ASSIGN_OR_RETURN(
        client_,
        ServerClient::Connect(*host_, window.server, {.token = window.token, .changed = changed}));

    client_->Status()
        .ForEach([this](const Json& streams) {
          const std::scoped_lock lock(mutex_);
          statistics_ = streams[address_.window->stream];
        })
        .Then([](const absl::StatusOr<Done>&) {});
    auto changes = host_->Subscribe(client_->Watch(window.stream, window.window, std::move(read)));
    MR_RETURN_IF_ERROR(TakeChange(changes));
    following_ = std::jthread([this, changes = std::move(changes)] {
      absl::Status outcome;
      while (outcome.ok() && !ended_.stop_requested()) outcome = TakeChange(changes);
      End(outcome);
    });
    return absl::OkStatus();
  }

  std::stop_token ended() const override { return ended_.get_token(); }
  Signals& signals() override { return signals_; }

  absl::StatusOr<WindowResult> Read(size_t /*slices*/) override {
    const std::scoped_lock lock(mutex_);
    WindowResult reading = reading_;
    const Json& definition = statistics_["windows"][address_.window->window];
    const size_t aggregates = definition["agg"].keys().size();
    reading.shows_span = reading.partial || !definition["last"].is_null();
    reading.keys =
        reading.result.schema.size() - std::min(aggregates, reading.result.schema.size());
    reading.rows_in = statistics_["rowsIn"].count();
    if (const uint64_t lines = statistics_["badLines"].count())
      reading.facts.push_back(Counted(lines, "bad line"));
    reading.facts.push_back(address_.name);
    if (!trouble_.empty()) reading.troubles = {trouble_};
    return reading;
  }

  absl::StatusOr<ExitStatus> Conclude() override {
    following_.join();
    const std::scoped_lock lock(mutex_);
    MR_RETURN_IF_ERROR(address_.About(outcome_));
    return kDone;
  }

 private:
  // Frames carry only rows, so the columns and the window's end are asked for beside each.
  absl::Status TakeChange(const Subscription<Json>& changes) {
    const Address::ServerWindow& window = *address_.window;
    MR_ASSIGN_OR_RETURN(const std::optional<Json> rows, changes.Next(ended()));
    const absl::StatusOr<Json> about =
        client_->Read(window.stream, window.window, Json::Object({{"limit", 0}}), ended());
    if (!rows || ended_.stop_requested()) return absl::OkStatus();
    MR_RETURN_IF_ERROR(about.status());
    MR_ASSIGN_OR_RETURN(const Schema schema, Schema::FromJson((*about)["columns"]));
    // The window has just been redefined, and its new rows will follow.
    if (!rows->items().empty() && rows->items().front().keys() != schema.names())
      return absl::OkStatus();
    const std::scoped_lock lock(mutex_);
    const Json& stats = (*about)["stats"];
    reading_ = {.result = ResultOf(schema, *rows),
                .start = stats["start"].number(),
                .end = stats["end"].number(),
                .partial = stats["partial"].is_true()};
    const Json& late_starters = stats["aggregates"];
    for (size_t i = 0; i < late_starters.keys().size(); ++i) {
      reading_.facts.push_back(
          absl::StrCat(late_starters.keys()[i], " only since ",
                       FormatDate(late_starters.items()[i]["start"].number())));
    }
    return absl::OkStatus();
  }

  void NoteTrouble(std::string trouble) {
    const std::scoped_lock lock(mutex_);
    if (!on_screen_ && !trouble.empty() && trouble_.empty())
      Log(absl::StrCat(address_.name, ": ", trouble));
    trouble_ = std::move(trouble);
  }

  void End(const absl::Status& outcome) {
    {
      const std::scoped_lock lock(mutex_);
      outcome_.Update(outcome);
    }
    ended_.request_stop();
  }

  const Address address_;
  const bool on_screen_;
  std::stop_source ended_;
  Signals signals_;

  std::mutex mutex_;
  WindowResult reading_;
  Json statistics_;
  std::string trouble_;
  absl::Status outcome_;

  std::unique_ptr<Host> host_;
  std::unique_ptr<ServerClient> client_;
  std::jthread following_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<WindowReader>> WindowReader::OnServer(const QueryOptions& options,
                                                                     const WatchOptions& watching,
                                                                     bool on_screen) {
  MR_ASSIGN_OR_RETURN(const std::vector<Address> addresses, Address::ParseAll(options));
  if (addresses.size() > 1 || options.where || !options.by.empty() || !options.aggregates.empty() ||
      options.every || options.time || watching.last || watching.idle || watching.max_ahead ||
      options.time_zone != "UTC") {
    return BadOption(
        "a server's window is watched alone and as it is defined there; only --having, --sort and "
        "--limit apply");
  }
  auto watched = std::make_unique<ServerWindowReader>(addresses.front(), on_screen);
  MR_RETURN_IF_ERROR(
      watched->Open(Json::Object({{"having", options.having ? Json(*options.having) : Json()},
                                  {"sort", Json::Array(options.sort)},
                                  {"limit", options.limit ? Json(*options.limit) : Json()}}),
                    watching.reconnect));
  return watched;
}

}  // namespace millrace
