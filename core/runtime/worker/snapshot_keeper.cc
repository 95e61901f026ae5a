#include "core/runtime/worker/snapshot_keeper.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace millrace::runtime {

void SnapshotKeeper::Begin(Id snapshot, Id table, const TakeSnapshot& take, Snapshot rows,
                           ResultInfo info) {
  rows.KeepNewest(take.newest);
  Kept& kept = kept_[snapshot];
  kept.info = std::move(info);
  const bool derives = !std::get<LogicalProject>(take.plan->root.op).columns.empty();
  if (const auto parent = kept_.find(table); parent != kept_.end()) {
    for (const PartKey& key : parent->second.parts) Hold(key, kept);
  } else {
    HoldBlocks(table, rows, kept);
  }
  if (derives) Hold({snapshot, 0}, kept);
  unmade_[snapshot] = std::make_unique<Derivation>(take.plan, std::move(rows));
}

SnapshotKeeper::Part& SnapshotKeeper::Hold(PartKey key, Kept& kept) {
  Part& part = parts_[kept.parts.emplace_back(key)];
  ++part.holders;
  return part;
}

// A dictionary goes with the last block that uses it.
void SnapshotKeeper::HoldBlocks(Id stream, const Snapshot& rows, Kept& kept) {
  std::set<const StringDictionary*> counted;
  for (const auto& shared : std::views::reverse(rows.blocks)) {
    const Block& block = *shared;
    uint64_t bytes = 0;
    for (const auto& column : block.columns) {
      bytes += column->MemoryBytes();
      if (column->is_string() && counted.insert(column->labels.get()).second)
        bytes += column->labels->MemoryBytes();
    }
    Part& part = Hold({stream, block.first_ordinal()}, kept);
    part.end_ordinal = block.end_ordinal();
    part.bytes = std::max(part.bytes, bytes);
  }
}

std::optional<Reply> SnapshotKeeper::Step(uint64_t room, uint64_t max_bytes) {
  const Id snapshot = unmade_.begin()->first;
  Derivation& derivation = *unmade_.begin()->second;
  const absl::StatusOr<bool> finished =
      derivation.Step(std::min(derivation.MemoryBytes() + room, max_bytes));
  if (const auto own = parts_.find({snapshot, 0}); own != parts_.end())
    own->second.bytes = derivation.MemoryBytes();
  if (!finished.value_or(true)) return std::nullopt;
  kept_.at(snapshot).rows = derivation.rows();
  Reply reply{.call = snapshot, .status = finished.status(), .info = kept_.at(snapshot).info};
  reply.info.groups = derivation.rows().CountRows();
  finished.ok() ? void(unmade_.erase(snapshot)) : Erase(snapshot);
  return reply;
}

const Snapshot* SnapshotKeeper::Find(Id snapshot) const {
  const auto found = kept_.find(snapshot);
  return found == kept_.end() || unmade_.contains(snapshot) ? nullptr : &found->second.rows;
}

void SnapshotKeeper::Erase(Id snapshot) {
  unmade_.erase(snapshot);
  const auto node = kept_.extract(snapshot);
  if (node.empty()) return;
  for (const PartKey& key : node.mapped().parts) {
    if (--parts_.at(key).holders == 0) parts_.erase(key);
  }
}

uint64_t SnapshotKeeper::MemoryBytes(absl::FunctionRef<uint64_t(Id)> begin_of) const {
  uint64_t bytes = 0;
  for (auto part = parts_.begin(); part != parts_.end();) {
    const Id owner = part->first.first;
    const auto end = parts_.upper_bound({owner, UINT64_MAX});
    for (const uint64_t begin = begin_of(owner); part != end && part->second.end_ordinal <= begin;
         ++part)
      bytes += part->second.bytes;
    part = end;
  }
  return bytes;
}

}  // namespace millrace::runtime
