// Server-sent events: whole against byte by byte, alone and on into each text format.

#include "core/formats/common/event_stream.h"
#include "tests/fuzz/target.h"

namespace millrace::fuzz {
namespace {

const std::vector<Json>& EventStreams() {
  static const std::vector<Json> kStreams = ParseEach({
      R"({"format": "ndjson", "columns": {"n": "number"}})",
      R"({"format": "json", "columns": {"n": "number"}})",
      R"({"format": "csv", "delimiter": ",", "header": false, "columns": {"n": "number"}})",
  });
  return kStreams;
}

void RunEvents(std::string_view input) {
  const size_t choice = TakeChoice(input, EventStreams().size());
  const EventStream::Options options = {.single_line = choice == 0, .shows_names = choice == 1};
  EventStream whole(options);
  EventStream cut(options);
  const EventStream::Messages expected = whole.Read(input);
  EventStream::Messages gathered;
  for (const char& byte : input) {
    const EventStream::Messages more = cut.Read({&byte, 1});
    for (const uint32_t end : more.ends) gathered.ends.push_back(gathered.bytes.size() + end);
    gathered.bytes += more.bytes;
  }
  Expect(gathered.bytes == expected.bytes && gathered.ends == expected.ends);
  Expect(cut.progress().ToJson().Write() == whole.progress().ToJson().Write());
  Expect(cut.TakeUnfinished() == whole.TakeUnfinished());
  DecodeEveryWay(EventStreams()[choice], input, /*events=*/true);
}

Seeds EventSeeds() {
  return UnderEachChoice(
      EventStreams().size(),
      {"\xEF\xBB\xBFid: 1\ndata: {\"n\":1}\n\n: beat\n\nevent: e\rdata:7\r\r",
       "retry: 5\r\ndata: {\r\ndata: \"n\": 2}\r\nid\r\n\r\ndata\n\ndata: [{\"n\":"});
}

}  // namespace

Target EventsTarget() { return {EventSeeds, RunEvents}; }

}  // namespace millrace::fuzz
