#include "native/net/client_socket.h"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <cstdlib>
#include <filesystem>

#include "absl/base/no_destructor.h"
#include "absl/strings/escaping.h"
#include "native/net/supervisor.h"

namespace millrace {
namespace {

namespace asio = boost::asio;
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

}  // namespace

Task<> ClientSocket::Connect(Endpoint endpoint) {
  asio::ip::tcp::resolver resolver(get_executor());
  const auto addresses =
      co_await resolver.async_resolve(endpoint.host, endpoint.port, asio::use_awaitable);
  boost::system::error_code error = asio::error::operation_aborted;
  for (auto address = addresses.begin(); error && address != addresses.end(); ++address) {
    if (stop_.stop_requested()) break;
    Close();
    std::tie(error) = co_await socket_.async_connect(*address, asio::as_tuple(asio::use_awaitable));
  }
  if (error) throw Failure(ConnectFailed("cannot connect: ", error.message()));
  socket_.set_option(asio::socket_base::keep_alive(true));
  socket_.set_option(asio::ip::tcp::no_delay(true));
}

Task<> ClientSocket::Connect(Url url) {
  co_await Connect(url.endpoint);
  if (!url.secure()) co_return;
  static absl::NoDestructor<ssl::context> context(MakeTlsContext());
  ssl::stream<Socket&>& tls = tls_.emplace(socket_, *context);
  ExpectHost(tls.native_handle(), url.endpoint.host);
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

}  // namespace millrace
