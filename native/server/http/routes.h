#pragma once

#include <optional>
#include <vector>

#include "native/server/http/access.h"
#include "native/server/http/page.h"
#include "native/server/services.h"

namespace millrace {

// What each address serves. It belongs to the front loop.
class Routes {
 public:
  Routes(Services& services, ListenerContext listener, std::vector<PageFile> page)
      : services_(services), listener_(std::move(listener)), page_(std::move(page)) {}

  // A Handler.
  Task<std::optional<Response>> Handle(HttpExchange& exchange);

 private:
  struct Request;

  Task<std::optional<Response>> Route(Request& request);
  Task<std::optional<Response>> RouteGuarded(Request& request);
  Response ServeHealth(const Request& request);
  Response ServeDashboard(const Request& request) const;
  Response ServePage(const Request& request) const;
  Task<Response> TakePost(Request& request, ServedStream& stream);
  Task<Response> ServeView(Request& request);
  Task<Response> AnswerSql(Request& request);
  Task<Response> ServeWindow(Request& request, ServedStream& stream);
  Task<Response> AsResponse(const Result& result);
  Task<> ServeRows(Request& request, ServedStream& stream);
  Task<> ServeSession(Request& request);

  Services& services_;
  ListenerContext listener_;
  std::vector<PageFile> page_;
  uint64_t posted_bytes_ = 0;  // Decoded, of the bodies that are being read.
};

}  // namespace millrace
