#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace millrace {

enum class Codec : uint8_t { kSnappy, kGzip, kZstd, kLz4Block, kLz4Frame };

// Compression of whole blocks. The host supplies it, since a page fetches it only on first use. Any
// thread may call it.
class Codecs {
 public:
  // A host calls this before it starts any thread. `codecs` must last for good.
  static void Set(const Codecs* codecs);

  // Null until then. A worker lets the morsels that need it wait.
  static const Codecs* Get();

  virtual ~Codecs() = default;

  // Returns false unless `packed` is sound and fills `out` exactly. It never writes past that.
  virtual bool Decompress(Codec codec, std::string_view packed, std::span<char> out) const = 0;

  virtual std::string CompressWithSnappy(std::string_view bytes) const = 0;

  // That of gzip.
  virtual uint32_t Crc32(std::string_view bytes) const = 0;
};

// How a whole input is compressed, if by gzip or zstd.
std::optional<Codec> CompressionOf(std::string_view start);

// Whether more bytes could change what CompressionOf() says.
bool IsCompressionInDoubt(std::string_view start);

}  // namespace millrace
