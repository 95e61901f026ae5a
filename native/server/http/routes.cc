#include "native/server/http/routes.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"
#include "core/formats/common/output/encoder.h"
#include "core/formats/vectro/vectro_format.h"
#include "core/parser/expression/parsed_expression.h"
#include "core/protocol/client_protocol.h"
#include "native/net/url.h"
#include "native/server/http/metrics.h"
#include "native/server/http/session.h"
#include "native/server/ingest/post.h"
#include "native/server/query/answer_encoding.h"

namespace millrace {
namespace {

// An answer that is no fault of Millrace's own codes, but one of HTTP's.
struct HttpError : std::exception {
  HttpError(int status, const absl::Status& error, std::pair<std::string_view, std::string> header)
      : response(ErrorResponse(error, status)) {
    response.headers.push_back(std::move(header));
  }

  Response response;
};

std::string_view ContentTypeOf(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css";
  return name.ends_with(".js") ? "text/javascript" : "application/wasm";
}

// A query string as options. A value is JSON if it reads as a number or a flag, and else text.
Json OptionsOf(const RequestTarget& target) {
  Json options = Json::Object();
  for (const auto& [key, given] : target.parameters) {
    const std::string name = Excerpt(key, kMaxNameBytes);
    const std::string text = Excerpt(given, kMaxHeaderBytes);
    Json value = text.empty() ? Json(true) : Json::Parse(text).value_or(Json());
    if (name == "sort") value = Json::Array(SplitList(text));
    options.Set(name, value.is_null() ? Json(text) : value);
  }
  return options;
}

}  // namespace

struct Routes::Request {
  explicit Request(HttpExchange& given) : exchange(given) {
    RequestTarget target = RequestTarget::Parse(given.target());
    query = OptionsOf(target);
    steps = std::move(target.segments);
    path = absl::StrJoin(steps, "/");
  }

  void Require(std::string_view method) const {
    if (exchange.method() == method || (exchange.method() == "HEAD" && method == "GET")) return;
    throw HttpError(405, BadOption("this address takes only ", method),
                    {"Allow", std::string(method)});
  }

  std::shared_ptr<Peer> Upgrade() {
    if (!exchange.wants_websocket())
      throw HttpError(426, BadOption("this address takes only a WebSocket"),
                      {"Upgrade", "websocket"});
    upgraded = true;
    return exchange.Upgrade(TokenProtocol(exchange));
  }

  HttpExchange& exchange;
  std::string path;
  std::vector<std::string> steps;
  Json query;
  Access access = Access::kNone;
  bool upgraded = false;
};

Task<std::optional<Response>> Routes::Handle(HttpExchange& exchange) {
  if (const absl::Status foreign = CheckHostAndOrigin(exchange, listener_.config); !foreign.ok())
    co_return ErrorResponse(foreign);
  Request request(exchange);
  std::optional<Response> response;
  try {
    response = co_await Route(request);
  } catch (const HttpError& refusal) {
    response = refusal.response;
  } catch (const std::exception&) {
    const absl::Status error = StatusOf(std::current_exception());
    response = ErrorResponse(error, IsMemoryFull(error) ? std::optional(507) : std::nullopt);
    if (IsMemoryFull(error)) response->headers.emplace_back("Retry-After", "1");
  }
  if (request.upgraded) co_return std::nullopt;
  if (const std::optional<std::string> origin = exchange.header("Origin")) {
    response->headers.emplace_back("Access-Control-Allow-Origin", *origin);
    response->headers.emplace_back("Access-Control-Expose-Headers",
                                   "Retry-After, Millrace-Window, Millrace-View");
  }
  response->headers.emplace_back("Vary", "Origin");
  co_return response;
}

Task<std::optional<Response>> Routes::Route(Request& request) {
  // A browser asks this before it sends a token, so it cannot need one.
  if (request.exchange.method() == "OPTIONS") {
    co_return Response{
        .status = 204,
        .headers = {{"Access-Control-Allow-Methods", "GET, POST"},
                    {"Access-Control-Allow-Headers",
                     "Authorization, Content-Encoding, Content-Type, Idempotency-Key"},
                    {"Access-Control-Max-Age", "600"}}};
  }
  const std::string& first = request.steps.front();
  if (first == "streams" || first == "views" || first == "metrics" || first == "ws" ||
      first == "sql" || first == "alerts" || first == "dashboards") {
    request.access = AccessOf(request.exchange, listener_.config);
    if (request.access != Access::kNone) co_return co_await RouteGuarded(request);
    throw HttpError(
        401,
        WithCode("FORBIDDEN",
                 "this server needs its token, as a bearer header or the option 'token'"),
        {"WWW-Authenticate", "Bearer"});
  }
  co_return request.path == "healthz" ? ServeHealth(request) : ServePage(request);
}

// A full stream is no failure, since a restart would not mend it and would stop all the others.
Response Routes::ServeHealth(const Request& request) {
  request.Require("GET");
  const bool shows_names = AccessOf(request.exchange, listener_.config) != Access::kNone;
  std::string text;
  for (ServedStream& stream : services_.catalog().streams()) {
    const std::string name = shows_names ? Quoted(stream.config().name) : "a stream";
    if (stream.IsFull()) absl::StrAppend(&text, "memory is full for ", name, "\n");
    if (!stream.holds().Check().ok())
      absl::StrAppend(&text, "input waits for a sink in ", name, "\n");
  }
  return {.type = "text/plain", .body = text.empty() ? "ok\n" : text};
}

Task<std::optional<Response>> Routes::RouteGuarded(Request& request) {
  const std::vector<std::string>& steps = request.steps;
  const bool redacted = request.access == Access::kRead;
  if (request.path == "ws") {
    co_await ServeSession(request);
    co_return std::nullopt;
  }
  if (request.path == "sql") co_return co_await AnswerSql(request);
  if (request.path == "metrics") {
    request.Require("GET");
    co_return Response{.type = "text/plain; version=0.0.4; charset=utf-8",
                       .body = co_await ComposeMetrics(services_, listener_.traffic, redacted)};
  }
  if (request.path == "alerts") {
    request.Require("GET");
    co_return Response{.body = co_await services_.RaisedAlerts() + "\n"};
  }
  if (request.path == "streams") {
    request.Require("GET");
    co_return Response{.body = (co_await services_.catalog().Statistics(redacted)).Write() + "\n"};
  }
  if (steps[0] == "dashboards" && steps.size() <= 2) co_return ServeDashboard(request);
  if (steps.size() == 2 && steps[0] == "views") co_return co_await ServeView(request);
  if (steps.size() >= 2 && steps[0] == "streams") {
    ServedStream& stream = services_.catalog().Stream(steps[1]);
    if (steps.size() == 2) co_return co_await TakePost(request, stream);
    if (steps.size() == 4 && steps[2] == "windows") co_return co_await ServeWindow(request, stream);
    if (steps.size() == 3 && steps[2] == "rows") {
      co_await ServeRows(request, stream);
      co_return std::nullopt;
    }
  }
  throw Failure(absl::NotFoundError("nothing is served at this address"));
}

Response Routes::ServeDashboard(const Request& request) const {
  request.Require("GET");
  const Json& all = listener_.config.dashboards;
  if (request.steps.size() == 1) return {.body = Json::Array(all.keys()).Write() + "\n"};
  const Json& dashboard = all[request.steps[1]];
  if (dashboard.is_null()) {
    throw Failure(
        absl::NotFoundError(absl::StrCat("the server has no dashboard ", Quoted(request.steps[1]),
                                         Suggest(request.steps[1], all.keys()))));
  }
  return {.body = dashboard.Write() + "\n"};
}

Response Routes::ServePage(const Request& request) const {
  // The page is the same wherever it is served, and asks this to learn what is beside it.
  if (request.path == "site.json") return {.body = R"({"server":true})"};
  // Whatever the name, since which there are is for those with a token to know.
  const bool is_dashboard = request.steps.size() == 2 && request.steps[0] == "d";
  const auto file = std::ranges::find(
      page_, request.path.empty() || is_dashboard ? "index.html" : request.path, &PageFile::name);
  if (file == page_.end()) {
    throw Failure(absl::NotFoundError(request.path.empty()
                                          ? "this program was built without its page"
                                          : "nothing is served at this address"));
  }
  request.Require("GET");
  const std::string tag = absl::StrCat("\"", file->version, "\"");
  const bool known = request.exchange.header("If-None-Match") == tag;
  std::string body(known ? "" : file->bytes);
  if (is_dashboard) absl::StrReplaceAll({{R"(="./)", R"(="../)"}}, &body);
  return {known ? 304 : 200,
          ContentTypeOf(file->name),
          std::move(body),
          {{"ETag", tag},
           {"Cache-Control", "no-cache"},
           {"Content-Security-Policy",
            "script-src 'self' 'wasm-unsafe-eval'; object-src 'none'; base-uri 'none'"}}};
}

Task<Response> Routes::TakePost(Request& request, ServedStream& stream) {
  request.Require("POST");
  Must(CheckMayWrite(request.access));
  services_.context().RequireNoCluster("POSTs");
  const std::optional<std::string> key = request.exchange.header("Idempotency-Key");
  if (key && (key->empty() || key->size() > kMaxNameBytes ||
              !std::ranges::all_of(*key, absl::ascii_isprint)))
    throw Failure(
        BadOption("an Idempotency-Key must be from 1 to ", kMaxNameBytes, " characters of ASCII"));
  const std::string encoding =
      absl::AsciiStrToLower(request.exchange.header("Content-Encoding").value_or("identity"));
  if (encoding != "identity" && encoding != "gzip" && encoding != "zstd")
    throw Failure(Unsupported("a body must be plain, gzip or zstd, not ", Quoted(encoding)));

  Post post(services_.context(), stream, key);
  uint64_t counted = 0;
  const absl::Cleanup uncount = [&] { posted_bytes_ -= counted; };
  while (true) {
    // A small body always has room, so that one large and slow client stops no other.
    if (counted > kRowGroupBytes &&
        posted_bytes_ - counted > kBodiesInMemory * listener_.config.body_bytes + kDefaultBodyBytes)
      throw HttpError(503, LimitExceeded("too many large bodies are on their way; try again"),
                      {"Retry-After", "1"});
    const std::string_view part = co_await request.exchange.ReadBody();
    if (part.empty()) break;
    co_await post.Add(part);
    posted_bytes_ += post.staged_bytes() - std::exchange(counted, post.staged_bytes());
  }
  co_return Response{.body = (co_await post.Finish()).Write() + "\n"};
}

Task<Response> Routes::ServeWindow(Request& request, ServedStream& stream) {
  request.Require("GET");
  ServerContext& context = services_.context();
  const Turns::Turn turn = co_await TurnToRead(context, stream, request.steps[3]);
  const Result result =
      co_await stream.ReadWindow(request.steps[3], Must(ReadSpec::Parse(request.query)));
  Response response = co_await AsResponse(result);
  // Only numbers, since a header cannot hold every name that an aggregate can have.
  response.headers.emplace_back("Millrace-Window",
                                result.info.ToJson().Without({"aggregates"}).Write());
  co_return response;
}

Task<Response> Routes::ServeView(Request& request) {
  const std::shared_ptr<ServedView> view = services_.catalog().View(request.steps[1]);
  request.Require("GET");
  const Turns::Turn turn = co_await view->TurnToRead();
  const Result result = co_await view->Read(Must(ReadSpec::ParseForView(request.query)));
  Response response = co_await AsResponse(result);
  // A header cannot hold every name that a field can have.
  response.headers.emplace_back("Millrace-View",
                                result.info.ToJson().Without({"warnings"}).Write());
  co_return response;
}

Task<Response> Routes::AnswerSql(Request& request) {
  request.Require("POST");
  // One byte past the limit is enough for the parser to refuse it.
  std::string text;
  while (text.size() <= kMaxSqlBytes) {
    const std::string_view part = co_await request.exchange.ReadBody();
    if (part.empty()) break;
    text += part;
  }
  try {
    const Result result = co_await RunSql(services_.context(), services_.catalog(), std::move(text),
                                          request.query, request.exchange.WatchForClose());
    co_return co_await AsResponse(result);
  } catch (const Failure& failure) {
    // It is the text that is not supported, and not its media type.
    if (absl::IsUnimplemented(failure.status())) co_return ErrorResponse(failure.status(), 400);
    throw;
  }
}

Task<Response> Routes::AsResponse(const Result& result) {
  ServerContext& context = services_.context();
  Response response;
  co_await LoopToWrite(context, result).Call([&] {
    AppendJsonArray(result, response.body);
    response.held = CountUnsent(context, (response.body += '\n').size());
  });
  co_return response;
}

Task<> Routes::ServeRows(Request& request, ServedStream& stream) {
  services_.context().RequireNoCluster("feed of rows");
  Options options(request.query, "this address");
  const uint64_t parts = options.Count("of", 1).value_or(1);
  const uint64_t part = options.Count("part").value_or(0);
  if (part >= parts) options.Refuse("part", "less than 'of'");
  Must(options.Finish());

  const std::shared_ptr<Peer> peer = request.Upgrade();
  Messages schema;
  if (const StreamSpecPtr spec = stream.spec(); spec->schema().size() > 0) {
    Encoder::Create(kVectroFormat, spec->schema())->Begin(schema);
    peer->Send("", std::make_shared<const std::string>(schema.front()), /*binary=*/true);
  }

  const OwnedScope listening = Listen<ServedStream::RowFrames>(
      services_.context().flows(), stream.rows(), peer,
      [=, encoding = stream.ListenToRows()](const ServedStream::RowFrames& rows) mutable {
        if (rows.number % parts != part) return;
        for (const Push& frame : rows.frames) {
          if (!peer->Send("", frame, /*binary=*/true)) encoding = nullptr;
        }
      });
  co_await peer->Accept();
  const std::stop_callback goodbye(
      listener_.stop, [&] { peer->Close(Peer::Closure::kGoingAway, "the server is stopping"); });
  while (co_await peer->Read()) {
  }
}

Task<> Routes::ServeSession(Request& request) {
  const Json& version = request.query["protocol"];
  if (!version.is_null() && version.count() != kProtocolVersion)
    throw Failure(BadOption("this server speaks version ", kProtocolVersion, " of the protocol"));
  Session session(services_, request.Upgrade(), request.access);
  co_await session.Run(listener_.stop);
}

}  // namespace millrace
