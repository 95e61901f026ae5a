#include "core/formats/parquet/thrift.h"

#include <utility>

namespace millrace::parquet {
namespace {

constexpr int kDeepestThrift = 32;

// The high half of a list's first byte is its size, unless it is this.
constexpr size_t kLongList = 15;

}  // namespace

uint64_t GetVarint(WireReader& in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = in.Get<uint8_t>();
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  in.Require(false);
  return 0;
}

int64_t GetSignedVarint(WireReader& in) {
  const uint64_t bits = GetVarint(in);
  return static_cast<int64_t>((bits >> 1) ^ (0 - (bits & 1)));
}

void PutVarint(uint64_t value, WireWriter& out) {
  for (; value >= 0x80; value >>= 7) out.Put(static_cast<uint8_t>(value | 0x80));
  out.Put(static_cast<uint8_t>(value));
}

void ThriftReader::Visit(uint8_t type, absl::FunctionRef<void()> visit) {
  type_ = static_cast<ThriftType>(type);
  in_.Require(++depth_ <= kDeepestThrift && type_ != ThriftType::kStop &&
              type_ <= ThriftType::kUuid);
  if (ok()) visit();
  if (ok()) Skip();
  --depth_;
}

void ThriftReader::Struct(absl::FunctionRef<void(int id)> field) {
  in_.Require(Take() == ThriftType::kStruct);
  int16_t id = 0;
  while (const auto head = in_.Get<uint8_t>()) {
    id = static_cast<int16_t>(head >> 4 != 0 ? id + (head >> 4) : GetSignedVarint(in_));
    Visit(head & 15, [&] { field(id); });
  }
}

void ThriftReader::List(absl::FunctionRef<void()> element) {
  const ThriftType container = Take();
  in_.Require(container == ThriftType::kList || container == ThriftType::kSet);
  const auto head = in_.Get<uint8_t>();
  // Only as a field does a bool need no byte of its own.
  const uint8_t type = std::max<uint8_t>(head & 15, static_cast<uint8_t>(ThriftType::kByte));
  for (uint64_t left = std::cmp_equal(head >> 4, kLongList) ? GetVarint(in_) : head >> 4;
       left > 0 && ok(); --left)
    Visit(type, element);
}

int64_t ThriftReader::Integer() {
  const ThriftType type = Take();
  in_.Require(type >= ThriftType::kByte && type <= ThriftType::kI64);
  return type == ThriftType::kByte ? in_.Get<int8_t>() : GetSignedVarint(in_);
}

bool ThriftReader::Bool() {
  const ThriftType type = Take();
  in_.Require(type == ThriftType::kTrue || type == ThriftType::kFalse);
  return type == ThriftType::kTrue;
}

std::string_view ThriftReader::Binary() {
  in_.Require(Take() == ThriftType::kBinary);
  return in_.Skip(GetVarint(in_));
}

std::string_view ThriftReader::Raw() {
  const char* const start = end_ - remaining();
  Skip();
  return {start, end_ - remaining()};
}

void ThriftReader::Skip() {
  using enum ThriftType;
  switch (type_) {
    case kStop:
    case kTrue:
    case kFalse: break;
    case kDouble:
    case kUuid: in_.Skip(type_ == kDouble ? 8 : 16); break;
    case kBinary: Binary(); break;
    case kList:
    case kSet: List([] {}); break;
    case kStruct: Struct([](int /*id*/) {}); break;
    case kMap: in_.Require(false); break;  // Parquet has none.
    default: Integer();
  }
  type_ = kStop;
}

void ThriftWriter::Field(int id, ThriftType type) {
  out_.Put(
      static_cast<uint8_t>(((id - std::exchange(last_id_, id)) << 4) | static_cast<int>(type)));
}

void ThriftWriter::Binary(int id, std::string_view bytes) {
  Raw(id, ThriftType::kBinary, BinaryElement(bytes));
}

void ThriftWriter::Raw(int id, ThriftType type, std::string_view bytes) {
  Field(id, type);
  out_.PutArray<char>(bytes);
}

void ThriftWriter::List(int id, ThriftType type, const std::vector<std::string>& elements) {
  Field(id, ThriftType::kList);
  out_.Put(static_cast<uint8_t>((std::min(elements.size(), kLongList) << 4) |
                                static_cast<size_t>(type)));
  if (elements.size() >= kLongList) PutVarint(elements.size(), out_);
  for (const std::string& element : elements) out_.PutArray<char>(element);
}

std::string ThriftWriter::Finish() && {
  out_.Put(ThriftType::kStop);
  return std::move(out_).Take();
}

std::string ThriftWriter::BinaryElement(std::string_view bytes) {
  WireWriter out;
  PutVarint(bytes.size(), out);
  out.PutArray<char>(bytes);
  return std::move(out).Take();
}

std::string ThriftWriter::IntegerElement(int64_t value) {
  WireWriter out;
  PutVarint((static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63), out);
  return std::move(out).Take();
}

}  // namespace millrace::parquet
