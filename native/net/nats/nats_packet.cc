#include "native/net/nats/nats_packet.h"

#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "core/base/limits.h"

namespace millrace {
namespace {

constexpr size_t kMaxControlLineBytes = 256 * kKiB;
constexpr std::string_view kLineEnd = "\r\n";

absl::Status NotNats() { return BadInput("it does not speak the protocol of NATS"); }

// MSG subject id [reply] bytes, or HMSG subject id [reply] header-bytes bytes.
absl::StatusOr<NatsPacket> ParseMessage(std::string_view arguments, bool has_headers,
                                        std::string_view bytes, size_t start) {
  std::array<std::string_view, 5> words;
  size_t count = 0;
  while (!arguments.empty()) {
    if (count == words.size()) return NotNats();
    words[count] = TakeToken(arguments, ' ');
    count += !words[count].empty();
  }
  const size_t least = has_headers ? 4 : 3;
  NatsPacket packet{NatsPacket::Kind::kMessage};
  NatsMessage& message = packet.message;
  size_t size = 0;
  size_t header_size = 0;
  if ((count != least && count != least + 1) || !ReadWhole(words[1], message.subscription) ||
      !ReadWhole(words[count - 1], size) || size > kMaxFrameBytes ||
      (has_headers && (!ReadWhole(words[count - 2], header_size) || header_size > size)))
    return NotNats();
  if (bytes.size() < start + size + kLineEnd.size()) return NatsPacket();
  if (!bytes.substr(start + size).starts_with(kLineEnd)) return NotNats();
  message.subject = words[0];
  if (count > least) message.reply = words[2];
  message.headers = bytes.substr(start, header_size);
  message.body = bytes.substr(start + header_size, size - header_size);
  packet.size = start + size + kLineEnd.size();
  return packet;
}

}  // namespace

int NatsMessage::status() const {
  constexpr std::string_view kStart = "NATS/1.0 ";
  int number = 0;
  const bool has_one =
      headers.starts_with(kStart) && ReadWhole(headers.substr(kStart.size(), 3), number);
  return has_one ? number : 0;
}

std::string_view NatsMessage::Header(std::string_view name) const {
  for (const std::string_view line : absl::StrSplit(headers, kLineEnd)) {
    if (line.starts_with(name) && line.substr(name.size()).starts_with(':'))
      return absl::StripAsciiWhitespace(line.substr(name.size() + 1));
  }
  return "";
}

absl::StatusOr<NatsPacket> NatsPacket::Parse(std::string_view bytes) {
  const size_t end = bytes.substr(0, kMaxControlLineBytes).find('\n');
  if (end == std::string_view::npos) {
    if (bytes.size() >= kMaxControlLineBytes) return NotNats();
    return NatsPacket();
  }
  std::string_view rest = absl::StripTrailingAsciiWhitespace(bytes.substr(0, end));
  const std::string_view verb = TakeToken(rest, ' ');
  if (verb == "MSG" || verb == "HMSG") return ParseMessage(rest, verb == "HMSG", bytes, end + 1);

  static constexpr std::pair<std::string_view, Kind> kVerbs[] = {{"INFO", Kind::kInfo},
                                                                 {"PING", Kind::kPing},
                                                                 {"PONG", Kind::kPong},
                                                                 {"+OK", Kind::kOk},
                                                                 {"-ERR", Kind::kError}};
  for (const auto& [name, kind] : kVerbs) {
    if (verb == name) return NatsPacket{kind, end + 1, rest};
  }
  return NotNats();
}

}  // namespace millrace
