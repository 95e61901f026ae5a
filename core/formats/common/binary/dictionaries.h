#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/common/binary/array_view.h"
#include "core/formats/common/row_builder.h"

namespace millrace {

// One field's dictionary in a binary input. It keeps the values as they were sent, so that any
// decoder can read them as any type. Codes are as ArrayView::ReadCodes() gives them.
class Dictionary {
 public:
  // Stands for one decoder. While a dictionary holds it, no other can have its address.
  using User = std::shared_ptr<const void>;

  void Append(const ArrayLayout& layout, std::string_view bytes);

  // Without the place of a missing value.
  size_t size() const { return places_.size() - 1; }

  // For one of text.
  std::optional<std::string_view> Label(uint32_t code) const {
    return places_[code] == kMissingCode ? std::nullopt : std::optional(labels_[places_[code]]);
  }

  // For one of numbers: writes those of `codes` to `bytes` as a plain array.
  ArrayLayout Gather(std::span<const uint32_t> codes, std::string& bytes) const;

  // For one of text or integers: turns codes into those of the labels of `cell`, adding to them as
  // need be. What it learns is kept for each cell of the latest `user`.
  void Recode(std::span<uint32_t> codes, const Cell& cell, const User& user);

 private:
  struct Recoding {
    struct Entry {
      uint32_t code = kMissingCode;
      uint32_t stamp = 0;  // One more than the epoch of the labels that `code` is in.
    };

    const Cell* cell;
    std::vector<Entry> entries;
    uint32_t stamp = 0;
    uint32_t unchanged_codes = 1;  // Under `stamp`, those below this are recoded as themselves.
  };

  Recoding& RecodingFor(const Cell& cell, const User& user);
  uint32_t AddLabel(uint32_t place, const Cell& cell) const;

  Storage storage_;
  std::vector<uint32_t> places_ = {kMissingCode};  // In `labels_` or `numbers_`, from 1.
  StringDictionary labels_;
  std::string numbers_;
  User user_;
  std::vector<Recoding> recodings_;
};

// Those of one input, by the place of their arrays in its frames.
class Dictionaries {
 public:
  Dictionary& operator[](size_t array) {
    if (array >= by_array_.size()) by_array_.resize(array + 1);
    return by_array_[array];
  }

 private:
  std::vector<Dictionary> by_array_;
};

}  // namespace millrace
