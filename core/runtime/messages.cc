#include "core/runtime/messages.h"

#include <utility>

#include "core/base/text/text.h"

namespace millrace::runtime {
namespace {

// Of what is only sent. It says nothing of what is stored, and can change freely.
constexpr uint8_t kMessageVersion = 1;

}  // namespace

void Payload::Save(WireWriter& out) const {
  size_t bytes = 0;
  for (const Morsel& each : morsels) bytes += sizeof(each) + each.note.size() + each.text.size();
  out.Reserve(bytes);
  Archive(morsels, out);
}

Payload Payload::Load(WireReader& in) {
  Payload payload;
  Unarchive(in, payload.morsels);
  return payload;
}

void Payload::CopyBytes() {
  const auto bytes = std::make_shared<PaddedBuffer>();
  size_t size = 0;
  for (const Morsel& morsel : morsels) size += morsel.text.size();
  bytes->Reserve(size);
  for (Morsel& morsel : morsels) {
    bytes->Append(morsel.text);
    morsel.text = bytes->view().substr(bytes->size() - morsel.text.size());
  }
  owner = bytes;
}

std::string ViewDefinition::Title() const {
  if (output != 0) return "its query has stopped";
  return spec.name.empty() ? "the view of " + Quoted(Excerpt(spec.sql.text, 60))
                           : "the view " + Quoted(spec.name);
}

std::string Message::ToBytes() const {
  WireWriter out;
  out.Put(kMessageVersion);
  Archive(*this, out);
  return std::move(out).Take();
}

// A Work ends with the number of its morsels and then each of them, and a morsel with its text.
std::vector<std::string_view> Message::ToParts(std::deque<std::string>& storage) const {
  constexpr size_t kLargeBytes = 4 * kKiB;
  if (!std::holds_alternative<Work>(body)) return {storage.emplace_back(ToBytes())};
  Message head = *this;
  const std::vector<Morsel> morsels = std::exchange(std::get<Work>(head.body).payload.morsels, {});
  std::string& start = storage.emplace_back(head.ToBytes());
  start.resize(start.size() - sizeof(uint32_t));

  std::vector<std::string_view> parts = {start};
  WireWriter out;
  out.PutSize(morsels.size());
  for (const Morsel& morsel : morsels) {
    if (morsel.text.size() < kLargeBytes) {
      morsel.Save(out);
      continue;
    }
    morsel.SaveAllButText(out);
    parts.emplace_back(storage.emplace_back(std::exchange(out, {}).Take()));
    parts.push_back(morsel.text);
  }
  if (out.size() > 0) parts.emplace_back(storage.emplace_back(std::move(out).Take()));
  return parts;
}

absl::StatusOr<Message> Message::FromBytes(const std::shared_ptr<const PaddedBuffer>& bytes) {
  WireReader in(bytes->view());
  if (in.Get<uint8_t>() != kMessageVersion)
    return BadInput("a worker is of another version of Millrace");
  Message message;
  Unarchive(in, message);
  if (!in.ok() || !in.done()) return BadInput("a message between workers is damaged");
  if (auto* work = std::get_if<Work>(&message.body)) work->payload.owner = bytes;
  return message;
}

void Outbox::Send(uint32_t to, Id table, Message::Body body, std::string attachment) {
  envelopes.push_back({to, {from, epoch, table, std::move(body)}, std::move(attachment)});
}

void Outbox::SendToAll(Id table, const Message::Body& body) {
  for (uint32_t worker = 0; worker < workers; ++worker) Send(worker, table, body);
}

}  // namespace millrace::runtime
