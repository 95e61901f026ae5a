#include "core/runtime/messages.h"

#include <utility>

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

std::string Message::ToBytes() const {
  WireWriter out;
  out.Put(kMessageVersion);
  Archive(*this, out);
  return std::move(out).Take();
}

// A Work ends with the size of its last morsel's text, and then that text.
std::pair<std::string, std::string_view> Message::ToParts() const {
  const auto* work = std::get_if<Work>(&body);
  if (work == nullptr || work->payload.morsels.empty()) return {ToBytes(), {}};
  Message rest = *this;
  const std::string_view text =
      std::exchange(std::get<Work>(rest.body).payload.morsels.back().text, {});
  WireWriter writer;
  writer.PutSize(text.size());
  const std::string size = std::move(writer).Take();
  std::string head = rest.ToBytes();
  head.replace(head.size() - size.size(), size.size(), size);
  return {std::move(head), text};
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
