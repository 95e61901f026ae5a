// What the two decoders of bench/native.mjs share: their input, their output, and the clock.

#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "core/base/json.h"
#include "core/base/limits.h"

namespace millrace {

// Its capacity leaves padding after it.
inline std::string ReadFeed(const std::filesystem::path& path) {
  const size_t size = std::filesystem::file_size(path);
  std::string text(size + kPaddingBytes, '\0');
  std::ifstream(path, std::ios::binary).read(text.data(), static_cast<std::streamsize>(size));
  text.resize(size);
  return text;
}

// Every feed has three numbers and a label. They are sized and touched before the clock starts.
struct FilledColumns {
  explicit FilledColumns(const std::string& feed)
      : codes(std::ranges::count(feed, '\n')), numbers(3, std::vector<double>(codes.size())) {}

  std::vector<uint32_t> codes;
  std::vector<std::vector<double>> numbers;
  std::vector<std::string> labels;  // By code.
};

// Gives {ms, answer}, where the answer counts and sums `numbers[summed]` by label.
template <typename Fill>
std::string TimeFilling(FilledColumns& columns, size_t summed, Fill fill) {
  const auto start = std::chrono::steady_clock::now();
  fill();
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;

  std::vector<double> counts(columns.labels.size());
  std::vector<double> sums(columns.labels.size());
  for (size_t row = 0; row < columns.codes.size(); ++row) {
    ++counts[columns.codes[row]];
    sums[columns.codes[row]] += columns.numbers[summed][row];
  }
  Json answer = Json::Array();
  for (size_t code = 0; code < counts.size(); ++code) {
    if (counts[code] > 0)
      answer.Push(
          Json::Object({{"key", columns.labels[code]}, {"n", counts[code]}, {"sum", sums[code]}}));
  }
  return Json::Object({{"ms", took.count()}, {"answer", answer}}).Write();
}

}  // namespace millrace
