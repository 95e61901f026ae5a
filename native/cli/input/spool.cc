#include "native/cli/input/spool.h"

#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "core/base/archive.h"

namespace millrace {
namespace {

constexpr uint64_t kMostSpooledInMemory = 8 * kMiB;

auto HeadOf(auto& chunk) {
  return std::tie(chunk.source, chunk.sender, chunk.ends_input, chunk.is_paused,
                  chunk.discarded_bytes, chunk.failure);
}

}  // namespace

void Spool::Keep(uint64_t turn, const Chunk& chunk) {
  if (closed_ || turn < replayed_turns_ || !spools_) return;
  WireWriter head;
  std::apply([&](const auto&... fields) { (Archive(fields, head), ...); }, HeadOf(chunk));
  uint64_t size = 0;
  for (const Morsel& morsel : chunk.morsels) {
    Morsel bare = morsel;
    bare.text = {};
    bare.Save(head);
    head.Put(morsel.line);
    Archive(morsel.message, head);
    head.PutSize(morsel.text.size());
    size += morsel.text.size();
  }

  std::unique_lock lock(mutex_);
  Entry& entry = entries_[turn] = {std::move(head).Take()};
  // A JSON morsel's note grows with its records, so a head too may have to go to the file.
  bytes_in_memory_ += size + entry.head.size();
  if (bytes_in_memory_ <= kMostSpooledInMemory) {
    for (const Morsel& morsel : chunk.morsels) entry.bytes += morsel.text;
    return;
  }
  const std::string own_head = std::exchange(entry.head, {});
  entry.head_size = own_head.size();
  entry.size = own_head.size() + size;
  uint64_t offset = entry.offset = std::exchange(file_bytes_, file_bytes_ + entry.size);
  bool written = file_.HasRoom(file_bytes_);
  lock.unlock();

  const auto write = [&](std::string_view bytes) {
    written = written && file_.Write(offset, bytes);
    offset += bytes.size();
  };
  write(own_head);
  for (const Morsel& morsel : chunk.morsels) write(morsel.text);
  if (!written) Close();
}

void Spool::Close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  // What is still to be replayed must stay.
  if (replayed_turns_ > 0) return;
  entries_.clear();
  if (file_.get() >= 0) std::ignore = ftruncate(file_.get(), 0);
}

bool Spool::Read(const DecodeSpec& spec, Chunk& chunk) {
  if (next_turn_ >= replayed_turns_) return source_.Next(spec, chunk);
  const std::scoped_lock lock(mutex_);
  if (absl::Status loaded = Load(entries_.at(next_turn_++), chunk); !loaded.ok())
    chunk.failure = std::move(loaded);
  return true;
}

absl::Status Spool::Load(const Entry& entry, Chunk& chunk) const {
  chunk.bytes.Clear();
  chunk.bytes.Append(entry.head);
  chunk.bytes.Append(entry.bytes);
  if (entry.size > 0) {
    if (ReadAt(file_.get(), entry.offset, {chunk.bytes.Reserve(entry.size), entry.size}) !=
        entry.size)
      return BadInput("the temporary copy of the input cannot be read");
    chunk.bytes.Commit(entry.size);
  }
  size_t next = entry.head.size() + entry.head_size;
  WireReader head(chunk.bytes.view().substr(0, next));
  std::apply([&](auto&... fields) { (Unarchive(head, fields), ...); }, HeadOf(chunk));
  while (!head.done()) {
    Morsel& morsel = chunk.morsels.emplace_back(Morsel::Load(head));
    morsel.line = head.Get<uint64_t>();
    Unarchive(head, morsel.message);
    morsel.text = chunk.bytes.view().substr(next, head.GetSize());
    next += morsel.text.size();
  }
  return absl::OkStatus();
}

void Spool::Restart() {
  if (!spools_) return source_.Rewind();
  next_turn_ = 0;
  replayed_turns_ = entries_.size();
}

}  // namespace millrace
