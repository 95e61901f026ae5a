#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "arrow_format_generated.h"
#include "core/base/word.h"

namespace millrace {

// The only way to Arrow's metadata: an aligned copy that has passed the verifier.
class ArrowMetadata {
 public:
  // Null if `bytes` is damaged. It lasts until the next call.
  template <typename Root>
  const Root* Verify(std::string_view bytes) {
    words_.resize((bytes.size() / sizeof(uint64_t)) + 1);
    std::ranges::copy(bytes, reinterpret_cast<char*>(words_.data()));
    flatbuffers::Verifier verifier(data(), bytes.size());
    return verifier.VerifyBuffer<Root>() ? flatbuffers::GetRoot<Root>(data()) : nullptr;
  }

  const uint8_t* data() const { return reinterpret_cast<const uint8_t*>(words_.data()); }

 private:
  std::vector<uint64_t> words_;
};

// The elements of a vector of structs or scalars, which the verifier lets be misaligned.
template <typename T, typename Vector>
std::vector<T> CopyElements(const Vector* vector) {
  std::vector<T> elements(vector == nullptr ? 0 : vector->size());
  for (size_t i = 0; i < elements.size(); ++i)
    elements[i] = LoadAs<T>(reinterpret_cast<const char*>(vector->Data()) + (i * sizeof(T)));
  return elements;
}

}  // namespace millrace
