// What a kind of source implements, and what the command line and the server each give it.
//
//   Source ──Open()──► a task ──SourceHost::Run()──► SourceReader::Read() ──bytes──► SourceSink
//
// A source has one reader, or one for each of its senders. Errors are thrown, as in any Task.

#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/json.h"
#include "core/formats/common/event_stream.h"
#include "core/formats/common/provenance.h"
#include "core/formats/common/splitter.h"
#include "native/base/loop.h"
#include "native/net/channel.h"
#include "native/net/supervisor.h"
#include "native/sources/end_mark.h"

namespace millrace {

// Keeps a reader's position, in the same transaction as the rows before it.
class PositionStore {
 public:
  virtual ~PositionStore() = default;

  // The last that was stored, or null. It comes before any bytes.
  virtual Task<Json> Recall() = 0;

  // Returns once all that was added is stored, with the position.
  virtual Task<> Flush() = 0;

  // A position within an input needs what the framer has learnt of that, such as a header. It is
  // null if the format has no short form of it: the earlier bytes must then go through Skip().
  virtual Json SaveFramer() = 0;
  virtual bool RestoreFramer(const Json& saved) = 0;

  // For bytes that were stored before: they give no rows.
  virtual absl::Status Skip(std::string_view bytes, Splitter::Edge edge) = 0;

  // Follows the last of those. If the input had `ended` there, its last line is stored, whether or
  // not a line end has come since; what has been appended still goes by its header.
  virtual absl::Status FinishSkipping(bool ended) = 0;
};

// Takes one reader's inputs, one after another. An input is a file, a body or a connection.
class SourceSink {
 public:
  virtual ~SourceSink() = default;

  // Says, between inputs, how the next are framed. Until then they are plain bytes.
  virtual void Begin(Channel::Framing framing) = 0;

  // Says which file the next bytes are of.
  virtual void SetFile(const InputFile& /*file*/) {}

  // Takes one message, or at most step_bytes() of anything else. Room() must be awaited before
  // more. It may throw a fault in the input.
  virtual void Add(std::string_view bytes) = 0;

  // Takes one of a broker's, in an input of messages. Nothing in it can make this throw.
  virtual void Add(const BrokerMessage& message) = 0;

  virtual size_t step_bytes() const = 0;
  virtual Task<> Room() = 0;

  // Ends an input, whole or cut short. What it throws is how the input ended.
  virtual void End(bool whole) = 0;

  // Whether the input has shown its end mark, so that no more of it is wanted.
  virtual bool finished() const { return false; }

  // For server-sent events to resume from. It may lag, until Drain() has followed an End().
  virtual EventProgress event_progress() const = 0;
  virtual Task<> Drain() { co_return; }

  // Records a fault in an input that reading goes on from.
  virtual void NoteFault(const absl::Status& /*fault*/) {}

  // Null unless the rows are durable.
  virtual PositionStore* store() { return nullptr; }
};

// Adds any number of plain bytes, waiting for room as it goes.
Task<> AddInSteps(std::string_view bytes, SourceSink& sink);

// Moves bytes to one sink. All its calls are made on one loop.
class SourceReader {
 public:
  virtual ~SourceReader() = default;

  // Reads until there is no more, or `stop` is stopped.
  virtual Task<> Read(SourceSink& sink, std::stop_token stop) = 0;

  // Tells its position from those of its source's other readers, if that has any.
  virtual std::string name() const { return ""; }

  // An object that says where reading would go on after all that has been added, or null. It may be
  // asked for whenever Read() waits, and after that. Journals keep it, so its form must not change.
  virtual Json Position() { return {}; }

  // All before `position` is stored or, without a store, accepted. Some positions are skipped.
  virtual void Acknowledge(const Json& /*position*/) {}
};

// What runs one source. Calls are made on its loop(), except as noted.
class SourceHost {
 public:
  enum class Retry : uint8_t {
    kNever,
    kDownloads,    // A body that is cut, for as long as it gets further.
    kConnections,  // But a body that has ended is not asked for again.
    kAlways,       // That too if it is a live feed, and a log that is missing is waited for.
  };

  virtual ~SourceHost() = default;

  virtual Loop& loop() = 0;
  virtual std::stop_token stop_token() const = 0;
  virtual Retry retry() const = 0;

  // Gives `reader` a sink of its own, and returns once what it has read is delivered. It may be
  // called on a sender's loop, if that is where `stop` is stopped.
  virtual Task<> Run(SourceReader& reader, std::stop_token stop) = 0;

  // The state kError is the source's failure, as a throw is.
  virtual void Report(const ConnectionSupervisor::Status& status) = 0;

  // A source with a position says that nothing written from now on can be missed.
  virtual void Started() {}

  // A broker's source says how many messages it has yet to read, and once when all that the broker
  // had at its start are stored.
  virtual void NoteLag(uint64_t /*messages*/) {}
  virtual void CaughtUp() {}

  // For a source with many senders. Listening() is called from Source::Open().
  virtual void Listening(const Endpoint& bound) = 0;
  virtual Loop& NextSenderLoop() { return loop(); }
  virtual uint64_t max_senders() const { return UINT64_MAX; }
  virtual void NoteSenderError(const absl::Status& /*error*/) {}
};

// Somewhere that records come from, with its options checked. It is immutable.
class Source {
 public:
  enum class Extent : uint8_t {
    kOneInput,    // A file or a body.
    kConnection,  // One input, unless it is connected to again.
    kEndless,
  };

  struct Traits {
    std::string name;  // For messages and statistics. It has no secret.
    Extent extent = Extent::kOneInput;
    EndMark end_mark = EndMark::kIgnored;
    bool has_position = false;  // What is not stored can be read again.
    bool has_senders = false;   // Each input has a reader of its own.
    bool is_plain = false;      // ByteSource::Open() reads the same from its address.
    std::vector<std::string>
        wanted_events;     // Of server-sent ones, the names to read, or none for all.
    std::string identity;  // Its position's key, if that is not its name.
    std::string address;   // Where its name leaves some of that out. It may have a secret.
  };

  explicit Source(Traits traits) : traits_(std::move(traits)) {}
  virtual ~Source() = default;

  const Traits& traits() const { return traits_; }

  // Takes at once whatever a host cannot start without, such as a port, or throws. The task reads,
  // on the host's loop. This and `host` must outlive it.
  virtual Task<> Open(SourceHost& host) const = 0;

 private:
  Traits traits_;
};

using SourcePtr = std::shared_ptr<const Source>;

// The command line's options for its sources.
struct SourceFlags {
  bool follow = false;
  std::vector<std::string> send;
  Json headers = Json::Object();
  bool open = false;  // Senders from beyond loopback need no token.
  std::vector<std::string> events;
  std::optional<std::string> from;
};

// A source as it was typed or configured.
struct SourceSpec {
  bool typed() const { return config.is_null(); }

  std::string address;  // As typed, with its scheme in lower case; or the configuration's `url`.
  SourceFlags flags;
  Json config;                   // Its entry in a stream's `sources`.
  std::filesystem::path folder;  // The configuration's.
  bool may_be_binary = true;
};

}  // namespace millrace
