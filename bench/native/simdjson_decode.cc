// simdjson_decode FILE SHAPE: On-Demand, written for each feed and compiled for this processor. It
// validates less than Millrace does, since it passes over unwanted values unchecked.

#include <simdjson.h>

#include <iostream>

#include "absl/container/flat_hash_map.h"
#include "bench/native/race.h"
#include "core/base/time/iso_time_reader.h"
#include "core/base/time/time_text.h"

namespace millrace {
namespace {

using Object = simdjson::ondemand::object;

class Filler {
 public:
  explicit Filler(FilledColumns& out) : out_(out) {}

  template <typename Read>
  void Fill(const std::string& feed, Read read) {
    simdjson::ondemand::parser parser;
    simdjson::ondemand::document_stream documents =
        parser.iterate_many(feed.data(), feed.size(), simdjson::ondemand::DEFAULT_BATCH_SIZE);
    for (auto document : documents) {
      read(*this, Object(document.get_object()));
      ++row_;
    }
  }

  double& number(size_t column) { return out_.numbers[column][row_]; }

  void SetLabel(std::string_view label) {
    const auto [entry, is_new] = codes_.try_emplace(label, codes_.size());
    if (is_new) out_.labels.emplace_back(label);
    out_.codes[row_] = entry->second;
  }

  // simdjson reads no dates, so it is lent Millrace's reader.
  void SetTime(size_t column, simdjson::ondemand::raw_json_string text) {
    times_.Read(text.raw(), number(column));
  }

 private:
  FilledColumns& out_;
  size_t row_ = 0;
  absl::flat_hash_map<std::string, uint32_t> codes_;
  IsoTimeReader times_;
};

// In each, the number to be summed is column 0.

void ReadOrder(Filler& row, Object record) {
  row.number(1) = static_cast<double>(int64_t{record["ts"]});
  row.number(2) = static_cast<double>(int64_t{record["cust"]});
  row.number(0) = record["price"];
  row.SetLabel(record["region"]);
}

void ReadTrade(Filler& row, Object record) {
  Object data = record["data"];
  row.SetLabel(data["s"]);
  row.number(0) = data["p"].get_double_in_string();
  row.number(1) = data["q"].get_double_in_string();
  row.number(2) = static_cast<double>(int64_t{data["T"]});
}

// Its keys come in two orders, so it takes them as they come.
void ReadLog(Filler& row, Object record) {
  for (simdjson::ondemand::field field : record) {
    if (field.key() == "time") {
      row.SetTime(1, field.value().get_raw_json_string());
    } else if (field.key() == "request") {
      row.SetLabel(field.value()["path"]);
    } else if (field.key() == "status") {
      row.number(2) = static_cast<double>(int64_t{field.value()});
    } else if (field.key() == "ms") {
      row.number(0) = field.value();
    }
  }
}

void FillAs(std::string_view shape, const std::string& feed, FilledColumns& columns) {
  Filler filler(columns);
  if (shape == "orders")
    filler.Fill(feed, [](Filler& row, Object record) { ReadOrder(row, record); });
  if (shape == "trades")
    filler.Fill(feed, [](Filler& row, Object record) { ReadTrade(row, record); });
  if (shape == "logs") filler.Fill(feed, [](Filler& row, Object record) { ReadLog(row, record); });
}

}  // namespace
}  // namespace millrace

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::string feed = millrace::ReadFeed(argv[1]);
  millrace::FilledColumns columns(feed);
  std::cout << TimeFilling(columns, 0, [&] { millrace::FillAs(argv[2], feed, columns); });
}
