// Little-endian serialisation for what crosses between workers, and for what is stored.

#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace millrace {

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

class WireWriter {
 public:
  template <Plain T>
  void Put(const T& value) {
    PutArray(std::span<const T>(&value, 1));
  }

  // The elements alone: the reader must know their number.
  template <Plain T>
  void PutArray(std::span<const T> values) {
    bytes_.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  }

  void PutSize(size_t size) { Put(static_cast<uint32_t>(size)); }

  template <Plain T>
  void PutVector(const std::vector<T>& values) {
    PutSize(values.size());
    PutArray<T>(values);
  }

  void PutText(std::string_view text) {
    PutSize(text.size());
    bytes_.append(text);
  }

  // Room for `count` more bytes, to be filled before the next call.
  char* Extend(size_t count) {
    PutZeros(count);
    return bytes_.data() + size() - count;
  }

  // Writes what `write()` does, after its size, as GetText() reads it.
  template <typename Write>
  void PutSized(Write write) {
    PutSize(0);
    const size_t start = size();
    write();
    const auto count = static_cast<uint32_t>(size() - start);
    std::memcpy(bytes_.data() + start - sizeof(count), &count, sizeof(count));
  }

  size_t size() const { return bytes_.size(); }
  void Reserve(size_t more) { bytes_.reserve(size() + more); }
  void PutZeros(size_t count) { bytes_.append(count, '\0'); }
  void DropLast(size_t count) { bytes_.resize(size() - count); }

  std::string Take() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

// Trusts no length in its input. After the first failure every read gives zeros
// or nothing, so a caller may check ok() once, at the end.
class WireReader {
 public:
  explicit WireReader(std::string_view bytes) : rest_(bytes) {}

  template <Plain T>
  T Get() {
    if constexpr (std::is_same_v<T, bool>) return Get<uint8_t>() != 0;
    T value{};
    const std::string_view bytes = Skip(sizeof(T));
    if (!bytes.empty()) std::memcpy(&value, bytes.data(), sizeof(T));
    return value;
  }

  template <Plain T>
  std::vector<T> GetArray(size_t count) {
    const std::string_view bytes = Skip(uint64_t{count} * sizeof(T));
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  uint32_t GetSize() { return Get<uint32_t>(); }

  template <Plain T>
  std::vector<T> GetVector() {
    return GetArray<T>(GetSize());
  }

  // A view of the input.
  std::string_view GetText() { return Skip(GetSize()); }

  // Fails the reader unless `valid`.
  void Require(bool valid) {
    if (valid) return;
    ok_ = false;
    rest_ = {};
  }

  bool ok() const { return ok_; }
  bool done() const { return rest_.empty(); }
  size_t remaining() const { return rest_.size(); }

  // A view of the next `count` bytes.
  std::string_view Skip(uint64_t count) {
    Require(count <= rest_.size());
    const std::string_view skipped = rest_.substr(0, static_cast<size_t>(count));
    rest_.remove_prefix(skipped.size());
    return skipped;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

}  // namespace millrace
