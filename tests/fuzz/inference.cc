// A stream that is told nothing, on several workers: it comes to rest, and where its input is cut
// changes no count.

#include <algorithm>

#include "tests/fuzz/target.h"
#include "tests/support/cluster.h"

namespace millrace::fuzz {
namespace {

// Gives the stream's counters, or nothing if its input was refused.
std::optional<Counters> Ingest(const Json& options, std::string_view input, size_t piece_bytes) {
  Cluster cluster(2, input.size());
  runtime::Engine& engine = cluster.engine();
  const auto spec = std::make_shared<StreamSpec>(StreamSpec::Parse(options).value());
  const runtime::Id stream = engine.CreateStream(spec, {}, {}).value();
  cluster.Run(SIZE_MAX);
  while (!input.empty()) {
    const std::span<char> room = engine.Room(stream).value();
    const size_t count = std::min({piece_bytes, input.size(), room.size()});
    std::copy_n(input.begin(), count, room.begin());
    input.remove_prefix(count);
    Expect(engine.Push(stream, count, /*more=*/true, 0).ok());
    cluster.Run(3);
  }
  Expect(engine.Flush(stream, Splitter::Edge::kEnd, 0).ok());
  Expect(engine.Query(stream, {}, {}).ok());
  const runtime::Id census = engine.TakeCensus(stream).value();
  cluster.Run(SIZE_MAX);

  const std::vector<runtime::Event> events = engine.TakeEvents();
  Expect(std::ranges::count(events, census, &runtime::Event::id) == 1);
  if (std::ranges::count(events, runtime::Event::Kind::kInputRefused, &runtime::Event::kind) > 0)
    return std::nullopt;
  return engine.Statistics(stream)->total.counters;
}

const std::vector<Json>& OpenStreams() {
  static const std::vector<Json> kStreams =
      ParseEach({"{}", R"({"rows": "l[]"})",
                 R"({"timeColumn": "t", "infer": true, "columns": {"n": "number"}})"});
  return kStreams;
}

void RunInference(std::string_view input) {
  const Json& options = OpenStreams()[TakeChoice(input, OpenStreams().size())];
  const std::optional<Counters> whole = Ingest(options, input, input.size());
  const std::optional<Counters> cut = Ingest(options, input, 1 + (input.size() / 5));
  if (!whole || !cut) return;
  for (const Counter counter : {Counter::kRowsIn, Counter::kBadLines, Counter::kSkippedLines})
    Expect((*whole)[counter] == (*cut)[counter]);
}

Seeds InferenceSeeds() {
  return UnderEachChoice(
      OpenStreams().size(),
      {"{\"type\":\"hi\"}\n{\"t\":1790000000,\"n\":\"1,200.5\"}\n{\"n\":[1],\"m\":{\"a\":null}}\n",
       "{\"s\":\"AB\",\"l\":[{\"p\":1},{\"p\":\"x\",\"q\":true}]}\n[{\"l\":[2]}]\n",
       "{}\n{}\n{}\n{\"n\":1}\n{}\n",
       "# title\nt;n;s\n31.01.2031;1,5;007\n01.02.2031;NA\nTotal;1,5;\n",
       "[\n {\"t\": \"2031-03-04\", \"id\": 9007199254740993},\n {\"id\": 1.5}\n]\n"});
}

}  // namespace

Target InferenceTarget() { return {InferenceSeeds, RunInference}; }

}  // namespace millrace::fuzz
