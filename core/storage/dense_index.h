#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/base/mask.h"
#include "core/vector/column.h"

namespace millrace {

// Finds rows by keys that are whole numbers close together, as ids often are. It is a tenth of the
// size of a hash table, and so stays in the cache.
class DenseIndex {
 public:
  // `keys` are float64 or int64, and differ at each of `rows`, none of which is 0. It gives nothing
  // if they do not suit.
  static std::optional<DenseIndex> Create(const Vector& keys, std::span<const uint32_t> rows);

  // Sets `found` at each of `rows` to the row with that key, or to 0.
  void Find(const Vector& keys, const Mask& rows, uint32_t* found) const;

 private:
  int64_t least_ = 0;
  std::vector<uint32_t> rows_;  // By key, from the least, and then a 0.
};

}  // namespace millrace
