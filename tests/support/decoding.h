// An input's way through the core, reduced to what two such ways must agree on.

#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "core/runtime/ingest/morsel_decoder.h"
#include "core/runtime/ingest/record_framer.h"
#include "core/vector/row_key.h"
#include "tests/support/random.h"

namespace millrace {

struct Decoded {
  bool AgreesWith(const Decoded& other) const {
    return rows == other.rows && counts == other.counts &&
           ErrorCode(fault) == ErrorCode(other.fault);
  }

  std::vector<std::string> rows;  // As EncodeRowKey() gives them.
  std::vector<uint64_t> counts;   // Bad lines, unmatched, skipped, then bad values.
  absl::Status fault;
  uint64_t unfamiliar_records = 0;
};

struct Way {
  bool general_only = false;
  size_t longest_push = SIZE_MAX;
  bool events = false;
};

// Whether a line that is not one JSON object might be taken or skipped all the same.
inline bool MayBeTolerated(std::string_view line) {
  std::string bare(line);
  std::erase_if(bare, [](char c) { return c == ' ' || c == '\t' || c == '\r'; });
  const auto has = [&](std::string_view part) { return bare.find(part) != std::string::npos; };
  const bool has_other_start =
      !bare.empty() && std::string_view("[],/`").find(bare[0]) != std::string_view::npos;
  return has_other_start || bare.ends_with(',') || bare.ends_with(",}") ||
         std::ranges::any_of(
             std::array{"NaN", "Infinity", "}{", "}[", "},{", "},[", ",,", "\x1A", "\x1E"}, has);
}

inline void AppendRows(const Batch& batch, std::vector<std::string>& rows) {
  std::vector<Vector> parts(batch.columns->size());
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = batch.column(i);
  for (size_t row = 0; row < batch.size; ++row) EncodeRowKey(parts, row, rows.emplace_back());
}

inline std::vector<std::string> RowsOf(const RecordBatch& frame) {
  std::vector<std::string> rows;
  frame.ForEachBatch([&](const Batch& batch) { AppendRows(batch, rows); });
  return rows;
}

// `options` are a stream's, with no `where`.
inline Decoded Decode(const Json& options, std::string_view input, const Way& way = {}) {
  const absl::StatusOr<StreamSpec> spec = StreamSpec::Parse(options);
  if (!spec.ok()) return {.fault = spec.status()};
  Decoded decoded;
  MorselDecoder decoder(
      *spec, [&](const Batch& batch, const Mask& /*passed*/) { AppendRows(batch, decoded.rows); });
  if (way.general_only) decoder.decoder().UseGeneralPathOnly();

  RecordFramer framer(spec->decode, /*resumes=*/false);
  framer.ExpectEvents(way.events);
  Random random(way.longest_push);
  do {
    const std::string_view push = input.substr(0, 1 + random.Below(way.longest_push));
    input.remove_prefix(push.size());
    std::ranges::copy(push, framer.Reserve(push.size()));
    std::vector<Morsel> morsels;
    const auto edge = input.empty() ? Splitter::Edge::kEnd : Splitter::Edge::kMore;
    decoded.fault.Update(framer.Split(push.size(), edge, morsels));
    decoder.Decode(morsels);
    decoder.Flush();
  } while (!input.empty());

  const RejectLog& rejects = decoder.rejects();
  decoded.counts = {rejects.bad_lines(), rejects.unmatched(), rejects.skipped_lines()};
  decoded.counts.insert(decoded.counts.end(), rejects.bad_values().begin(),
                        rejects.bad_values().end());
  decoded.unfamiliar_records = decoder.decoder().unfamiliar_records();
  return decoded;
}

}  // namespace millrace
