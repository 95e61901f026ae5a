#include "native/net/client_socket.h"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <cstdlib>
#include <filesystem>

#include "absl/base/no_destructor.h"
#include "absl/strings/escaping.h"
#include "core/base/failure.h"
#include "core/protocol/route.h"
#include "native/net/dialer.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
namespace ssl = asio::ssl;

// OpenSSL looks where it was built to, which is not where this machine keeps its own.
constexpr const char* kSystemCertificates[] = {
    "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"};

ssl::context MakeTlsContext() {
  ssl::context context(ssl::context::tls_client);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  context.set_verify_mode(ssl::verify_peer);
  context.set_default_verify_paths();
  if (std::getenv("SSL_CERT_FILE") != nullptr) return context;
  for (const char* bundle : kSystemCertificates) {
    std::error_code unreadable;
    if (std::filesystem::exists(bundle, unreadable)) context.load_verify_file(bundle);
  }
  return context;
}

void ExpectHost(SSL* tls, const std::string& host) {
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host.c_str()) == 1) return;
  if (SSL_set1_host(tls, host.c_str()) != 1 || SSL_set_tlsext_host_name(tls, host.c_str()) != 1)
    throw Failure(ConnectRefused("the host's name cannot be checked against a certificate"));
}

Json ProxyVariables() {
  Json variables = Json::Object();
  for (const char* name : {"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"}) {
    if (const char* value = std::getenv(name)) variables.Add(name, value);
  }
  return variables;
}

}  // namespace

Task<> ClientSocket::Connect(Endpoint endpoint, const Json& target) {
  socket_ = co_await Dial(std::move(endpoint), stop_);
  socket_.set_option(asio::ip::tcp::no_delay(true));
  KeepAlive(socket_, target["keepAlive"].number());
  if (target["pingEvery"].is_number()) LimitRetransmission(socket_, target["keepAlive"].number());
}

Task<> ClientSocket::Send(const http::request<http::empty_body>& request) {
  co_await http::async_write(*this, request, asio::use_awaitable);
}

Task<> ClientSocket::Tunnel(Url proxy, Endpoint endpoint) {
  const std::string address = endpoint.ToString();
  const std::string authority = address.substr(address.rfind('/') + 1);
  http::request<http::empty_body> request(http::verb::connect, authority, /*version=*/11);
  request.set(http::field::host, authority);
  if (!proxy.credentials.empty())
    request.set(http::field::proxy_authorization, "Basic " + absl::Base64Escape(proxy.credentials));
  co_await Send(request);
  // Nothing follows the answer until TLS is begun from this side.
  boost::beast::flat_buffer received;
  http::response_parser<http::buffer_body> answer;
  co_await http::async_read_header(*this, received, answer, asio::use_awaitable);
  const auto status = static_cast<int>(answer.get().result_int());
  if (status / 100 != 2) throw Failure(Within("its proxy", HttpFailure(status)));
}

Task<> ClientSocket::Connect(Url url, const Json& target) {
  const std::string proxy =
      url.secure() ? Must(ProxyFor(url.endpoint.host, url.endpoint.port, ProxyVariables())) : "";
  const Url first = proxy.empty() ? url : Must(Url::Parse(proxy));
  co_await Connect(first.endpoint, target);
  if (!proxy.empty()) co_await Tunnel(first, url.endpoint);
  if (url.secure()) co_await StartTls(url.endpoint.host);
}

Task<> ClientSocket::StartTls(std::string host) {
  static absl::NoDestructor<ssl::context> context(MakeTlsContext());
  ssl::stream<Socket&>& tls = tls_.emplace(socket_, *context);
  ExpectHost(tls.native_handle(), host);
  const auto [error] =
      co_await tls.async_handshake(ssl::stream_base::client, asio::as_tuple(asio::use_awaitable));
  if (const auto verdict = SSL_get_verify_result(tls.native_handle()); verdict != X509_V_OK) {
    throw Failure(ConnectRefused(
        absl::StrCat("its certificate is not accepted: ", X509_verify_cert_error_string(verdict),
                     "; to trust another authority, set SSL_CERT_FILE")));
  }
  if (error) throw Failure(ConnectFailed("the TLS handshake failed: ", error.message()));
}

void ClientSocket::Close() {
  boost::system::error_code error;
  error = socket_.close(error);
}

void SetRequestHeaders(const Url& url, const Json& given, boost::beast::http::fields& headers) {
  headers.set("User-Agent", "millrace/" MILLRACE_VERSION);
  if (!url.credentials.empty())
    headers.set("Authorization", "Basic " + absl::Base64Escape(url.credentials));
  for (size_t i = 0; i < given.keys().size(); ++i)
    headers.set(given.keys()[i], given.items()[i].text());
}

void FollowRedirect(std::string_view location, int count, Url& url, Json& target) {
  Url next = Must(url.Follow(location));
  const Json kept =
      Must(Redirected(target, url.endpoint.ToString(), next.endpoint.ToString(), count));
  target.Set("headers", kept["headers"]);
  target.Set("protocols", kept["protocols"]);
  url = std::move(next);
}

}  // namespace millrace
