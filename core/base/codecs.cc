#include "core/base/codecs.h"

#include <utility>

namespace millrace {
namespace {

// The last is that of a frame to be skipped, with which pzstd begins.
constexpr std::pair<std::string_view, Codec> kCompressionSignatures[] = {
    {"\x1F\x8B", Codec::kGzip},
    {"\x28\xB5\x2F\xFD", Codec::kZstd},
    {"\x50\x2A\x4D\x18", Codec::kZstd}};

const Codecs*& HostCodecs() {
  static const Codecs* codecs = nullptr;
  return codecs;
}

}  // namespace

void Codecs::Set(const Codecs* codecs) { HostCodecs() = codecs; }

const Codecs* Codecs::Get() { return HostCodecs(); }

std::optional<Codec> CompressionOf(std::string_view start) {
  for (const auto& [signature, codec] : kCompressionSignatures) {
    if (start.starts_with(signature)) return codec;
  }
  return std::nullopt;
}

bool IsCompressionInDoubt(std::string_view start) {
  for (const auto& [signature, codec] : kCompressionSignatures) {
    if (start.size() < signature.size() && signature.starts_with(start)) return true;
  }
  return false;
}

}  // namespace millrace
