#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "core/base/codecs.h"
#include "core/base/status.h"
#include "core/formats/common/read_needs.h"
#include "native/net/endpoint.h"

namespace millrace {

// Bytes from a file, a pipe or a socket. One thread may use it at a time.
class ByteSource {
 public:
  // `address` is a path, "-" for standard input, or tcp://HOST:PORT. What turns out to be gzip or
  // zstd is decompressed, and of Parquet it gives the frames that have what it `needs`.
  // `bytes_read` is how far it has come through the bytes as they are stored, and must outlive it.
  static absl::StatusOr<std::unique_ptr<ByteSource>> Open(
      const std::string& address, std::atomic<uint64_t>* bytes_read = nullptr,
      const ReadNeeds& needs = {});

  virtual ~ByteSource() = default;

  // Waits for at least one byte. Returns how many it got, or 0 at the end.
  virtual absl::StatusOr<size_t> Read(std::span<char> room) = 0;

  // Whether Read() would return within `patience`.
  virtual bool Ready(std::chrono::milliseconds patience) = 0;
};

// What Fill() got.
struct Filled {
  size_t bytes = 0;
  bool ended = false;
};

// Reads until `room` is full, the source ends, or `patience` has passed since the
// first byte. A fast source thus gives full buffers, and a slow one is not waited for.
absl::StatusOr<Filled> Fill(ByteSource& source, std::span<char> room,
                            std::chrono::milliseconds patience);

// Gives `start`, and then the rest of `source` if there is one.
std::unique_ptr<ByteSource> Prepend(std::string start, std::unique_ptr<ByteSource> source);

// The kinds of ByteSource.
absl::StatusOr<std::unique_ptr<ByteSource>> OpenFile(const std::string& path);
absl::StatusOr<std::unique_ptr<ByteSource>> OpenFileAsIs(const std::string& path);
absl::StatusOr<std::unique_ptr<ByteSource>> ConnectTcp(const Endpoint& endpoint);
std::unique_ptr<ByteSource> Inflated(Codec codec, std::unique_ptr<ByteSource> compressed);

// Null unless `path` is a regular file of Parquet.
std::unique_ptr<ByteSource> OpenParquetFile(const std::string& path,
                                            std::atomic<uint64_t>* bytes_read,
                                            const ReadNeeds& needs);

// For Parquet that comes any other way. Its footer is last, so it is all copied to a temporary
// file.
absl::StatusOr<std::unique_ptr<ByteSource>> SpoolParquet(ByteSource& source,
                                                         const ReadNeeds& needs);

// If `file` is an Arrow file with a sound footer, the stream that this describes, however
// large it is. Otherwise `file` itself. `descriptor` is the one that it owns.
std::unique_ptr<ByteSource> AsArrowStream(std::unique_ptr<ByteSource> file, int descriptor);

// Whether a descriptor has something to read within `patience`.
bool Readable(int descriptor, std::chrono::milliseconds patience);

}  // namespace millrace
