#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/json.h"
#include "core/base/padded_buffer.h"
#include "core/execution/operators/scan.h"
#include "core/formats/common/binary/dictionaries.h"
#include "core/runtime/coordinator.h"
#include "core/runtime/dictionary_relay.h"
#include "core/runtime/memory_budget.h"
#include "core/runtime/record_framer.h"
#include "core/runtime/shard.h"

namespace millrace {

// The core for a host that can only move bytes, such as JavaScript. It knows no
// transport. Each thread has one, holding objects under ids that the host picks.
//
// A call is a JSON request, {"op": name, ...}, with any bulk bytes written to
// Reserve() beforehand. Its reply is {"ok": value} or {"error": {code, message,
// position}}, with any bulk bytes in output(). The handlers list their fields.
//
// The host's own fields are trusted to be of the right kind. Whatever came from
// a user is checked.
class Rpc {
 public:
  // Stands for the next call's payload, where other ids stand for inlets.
  static constexpr uint32_t kPayload = 0;

  // Room for `count` bytes, to be filled before the next call. Null for an unknown id.
  char* Reserve(uint32_t id, size_t count);

  std::string Call(std::string_view request);

  // Valid until the next call.
  std::string_view output() const { return output_; }

 private:
  using Reply = absl::StatusOr<Json>;

  struct Stream {
    std::unique_ptr<Shard> shard;
    std::unique_ptr<Coordinator> coordinator;
    uint64_t reported_bytes = 0;
  };

  struct Source {
    std::shared_ptr<Stream> stream;
    RecordFramer framer;
    Dictionaries dictionaries;  // For what is decoded here.
    DictionaryRelay relay;      // For what is dealt.
  };

  // A snapshot, or a stream's rows at one moment.
  struct Rows {
    std::shared_ptr<const Schema> schema;
    std::optional<size_t> time_column;
    Snapshot snapshot;
  };

  struct RunningQuery {
    std::shared_ptr<const Schema> schema;
    Scan scan;
  };

  struct Reading {
    Window* window = nullptr;
    ReadSpec spec;
    Span span;
  };

  Reply Dispatch(const Json& request);

  // rpc.cc
  Reply Configure(const Json& request);
  Reply Drop(const Json& request);

  // rpc_streams.cc
  Reply CreateStream(const Json& request);
  Reply OpenInlet(const Json& request);
  Reply FeedInlet(const Json& request);
  Reply DecodePieces(const Json& request);
  Reply ReportStream(const Json& request);
  Reply DirectStream(const Json& request);
  Reply Coordinate(const Json& request);
  Reply ReadStatistics(const Json& request);
  Reply ShareMemory(const Json& request);
  absl::Status Decode(Stream& stream, std::span<const Morsel> morsels, double now);
  void OutputPieces(std::span<const Morsel> morsels);
  Json Progress(const Stream& stream);
  uint64_t HeldBytes() const;
  Counters HostCounters(const Stream& stream, const Json& host) const;

  // rpc_queries.cc
  Reply TakeSnapshot(const Json& request);
  Reply CheckQuery(const Json& request);
  Reply StartQuery(const Json& request);
  Reply StepQuery(const Json& request);
  Reply FinishQuery(const Json& request);
  Reply CreateWindow(const Json& request);
  Reply DropWindow(const Json& request);
  Reply HoldWindow(const Json& request);
  Reply ReleaseWindow(const Json& request);
  Reply ReadWindow(const Json& request);
  Reply FinishWindow(const Json& request);
  absl::StatusOr<Rows> FindRows(const Json& id);
  absl::StatusOr<Window*> FindWindow(const Json& request);
  absl::StatusOr<Reading> PlanReading(const Json& request);
  absl::StatusOr<std::vector<std::string_view>> Partials(const Json& request) const;
  Reply Deliver(const Json& request, const absl::StatusOr<Result>& result);

  template <typename T>
  static absl::StatusOr<T*> Find(std::map<uint64_t, T>& objects, const Json& id) {
    const auto found = objects.find(id.count());
    if (found == objects.end()) return Closed("this stream, snapshot or connection is closed");
    return &found->second;
  }

  PaddedBuffer payload_;
  size_t reserved_payload_ = 0;
  std::string output_;

  uint32_t worker_ = 0;
  uint32_t workers_ = 1;
  MemoryBudget budget_;

  std::map<uint64_t, std::shared_ptr<Stream>> streams_;
  std::map<uint64_t, Source> sources_;
  std::map<uint64_t, Rows> snapshots_;
  std::map<uint64_t, RunningQuery> queries_;
};

}  // namespace millrace
