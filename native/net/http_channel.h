#pragma once

#include <memory>

#include "native/net/channel.h"

namespace millrace {

// An answer to a GET. Read() gives its body, with any Content-Encoding undone.
class HttpChannel : public Channel {
 public:
  virtual int status() const = 0;

  // An object, with names in lower case.
  virtual const Json& headers() const = 0;

  // Before any Read(), has the body decompressed if it starts as gzip or zstd does.
  virtual void DetectCompression() = 0;
  virtual bool is_compressed() const = 0;

  // After the end: whether only the loss of a TLS connection marked it.
  virtual bool has_unverified_end() const = 0;
};

// Follows redirects, and gives the answer after them whatever its status. Unlike the target's
// headers, `added` go to every origin.
Task<std::unique_ptr<HttpChannel>> OpenHttp(Json target, Json added, ChannelOptions options);

// Posts JSON, and throws unless the answer is a success. A redirect is none.
Task<> PostJson(Json target, Json added, std::string body, std::stop_token stop);

}  // namespace millrace
