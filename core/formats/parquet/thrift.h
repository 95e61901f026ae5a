// Thrift's compact protocol, in which Parquet has its metadata.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/base/wire.h"

namespace millrace::parquet {

// Seven bits a byte, the lowest first. A signed number has its sign in the lowest bit.
uint64_t GetVarint(WireReader& in);
int64_t GetSignedVarint(WireReader& in);
void PutVarint(uint64_t value, WireWriter& out);

enum class ThriftType : uint8_t {
  kStop,
  kTrue,
  kFalse,
  kByte,
  kI16,
  kI32,
  kI64,
  kDouble,
  kBinary,
  kList,
  kSet,
  kMap,
  kStruct,
  kUuid,
};

// Reads one struct. Each getter takes the value in hand, and fails the reader if that is of another
// type. As with a WireReader, a caller checks ok() once, at the end.
class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes) : in_(bytes), end_(bytes.data() + bytes.size()) {}

  // A field or an element that its visitor does not take is skipped.
  void Struct(absl::FunctionRef<void(int id)> field);
  void List(absl::FunctionRef<void()> element);

  int64_t Integer();
  bool Bool();
  std::string_view Binary();

  // Its bytes as they are, which another reader can take if it is a struct.
  std::string_view Raw();

  bool ok() const { return in_.ok(); }
  size_t remaining() const { return in_.remaining(); }

 private:
  ThriftType Take() { return std::exchange(type_, ThriftType::kStop); }
  void Visit(uint8_t type, absl::FunctionRef<void()> visit);
  void Skip();

  WireReader in_;
  const char* end_;
  ThriftType type_ = ThriftType::kStruct;  // Of the value in hand. It is kStop once that is taken.
  int depth_ = 0;
};

// Writes one struct, whose fields must come in the order of their ids.
class ThriftWriter {
 public:
  void I32(int id, int64_t value) { Number(id, ThriftType::kI32, value); }
  void I64(int id, int64_t value) { Number(id, ThriftType::kI64, value); }
  void Bool(int id, bool value) { Field(id, value ? ThriftType::kTrue : ThriftType::kFalse); }
  void Binary(int id, std::string_view bytes);
  void Struct(int id, ThriftWriter fields) {
    Raw(id, ThriftType::kStruct, std::move(fields).Finish());
  }
  void Raw(int id, ThriftType type, std::string_view bytes);

  // Each element is as it is to be written: a struct as Finish() gives it, say.
  void List(int id, ThriftType type, const std::vector<std::string>& elements);

  std::string Finish() &&;

  static std::string BinaryElement(std::string_view bytes);
  static std::string IntegerElement(int64_t value);

 private:
  void Field(int id, ThriftType type);
  void Number(int id, ThriftType type, int64_t value) { Raw(id, type, IntegerElement(value)); }

  WireWriter out_;
  int last_id_ = 0;
};

// An enum or a size, as a writer takes it.
template <typename Enum>
int64_t NumberOf(Enum value) {
  return static_cast<int64_t>(value);
}

}  // namespace millrace::parquet
