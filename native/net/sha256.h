#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace millrace {

class Sha256 {
 public:
  // The start of the digest in hexadecimal, to stand for a text that must not be shown.
  static std::string Fingerprint(std::string_view text);

  Sha256();

  void Add(std::string_view bytes);
  std::string Finish();

 private:
  std::shared_ptr<evp_md_ctx_st> context_;
};

}  // namespace millrace
