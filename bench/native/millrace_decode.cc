// millrace_decode FILE OPTIONS KEY VALUE: one thread decodes the file as a source's bytes are, copy
// and all.

#include <iostream>

#include "bench/native/race.h"
#include "core/formats/common/decoder.h"
#include "core/formats/common/splitter.h"
#include "core/runtime/stream_spec.h"

namespace millrace {
namespace {

void Fill(std::string_view feed, const DecodeSpec& spec, FilledColumns& out) {
  size_t filled = 0;
  RowBuilder rows(spec, [&](const Batch& batch) {
    auto numbers = out.numbers.begin();
    for (const auto& column : *batch.columns) {
      if (!column->is_string()) {
        std::copy_n(column->numbers.data(), batch.size, (numbers++)->data() + filled);
        continue;
      }
      std::copy_n(column->codes.data(), batch.size, out.codes.data() + filled);
      while (out.labels.size() < column->labels->size())
        out.labels.emplace_back((*column->labels)[out.labels.size()]);
    }
    filled += batch.size;
  });
  RejectLog rejects(spec.schema);
  const std::unique_ptr<Decoder> decoder = Decoder::Create(spec, rows, rejects);
  const std::unique_ptr<Splitter> splitter = Splitter::Create(spec);
  while (!feed.empty()) {
    const std::string_view part = feed.substr(0, kDecodeBytes);
    feed.remove_prefix(part.size());
    std::ranges::copy(part, splitter->Reserve(part.size()));
    std::vector<Morsel> morsels;
    if (!splitter->Split(part.size(), Splitter::Edge::kMore, morsels).ok()) return;
    for (const Morsel& morsel : morsels) DecodeMorsel(morsel, *decoder, rejects);
  }
  rows.Flush();
}

}  // namespace
}  // namespace millrace

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape)
  const std::string feed = millrace::ReadFeed(argv[1]);
  const auto spec = millrace::StreamSpec::Parse(millrace::Json::Parse(argv[2]).value()).value();
  const size_t key = spec.schema().Find(argv[3]).value();
  const size_t value = spec.schema().Find(argv[4]).value();
  millrace::FilledColumns columns(feed);
  std::cout << TimeFilling(columns, value - (key < value),
                           [&] { millrace::Fill(feed, spec.decode, columns); });
}
