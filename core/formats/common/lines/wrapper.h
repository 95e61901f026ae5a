// The wrappers of containers' logs:
//
//   Docker     {"log":"started\n","stream":"stdout","time":"2031-03-04T10:00:00.123456789Z"}
//   CRI        2031-03-04T10:00:00.123456789Z stdout F started
//   kubectl    [pod/web-7d4b9/app] started
//   compose    web-1  | started
//   timestamp  2031-03-04T10:00:00.123456789Z started
//
// The last comes of --timestamps, and may also follow either of the two before it.

#pragma once

#include <optional>
#include <vector>

#include "core/base/padded_buffer.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/common/morsel.h"

namespace millrace {

// One line in its parts, which are views of it.
struct WrappedLine {
  // `line` is padded, and lacks its line feed. Gives nothing if it is not so wrapped.
  static std::optional<WrappedLine> Read(Wrapper wrapper, std::string_view line);

  // As in plain_lines.h, of what the program wrote.
  bool MayContinueEntry() const;

  // Standard output and standard error are split apart from each other.
  size_t stream_index() const { return provenance[Provenance::kStream] == "stderr" ? 1 : 0; }

  std::string_view content;
  bool is_json_string = false;  // The content is then that string, with its quotes.
  bool is_partial = false;      // The next line of its stream has the rest.
  ProvenanceValues provenance;
};

// Goes by the first of some whole, padded `lines` that has anything to say, and gives nothing if
// none has.
std::optional<Wrapper> DetectWrapper(std::string_view lines, const DecodeSpec& spec);

// The lines of a morsel as their program wrote them.
class UnwrappedLines {
 public:
  // The result lasts until the next call. Lines that were split are joined again, and all are
  // plain.
  Morsel Unwrap(const Morsel& morsel);

  // For each line of that.
  const std::vector<ProvenanceValues>& lines() const { return lines_; }

  // Those of the morsel that were left out.
  const std::vector<std::string_view>& damaged() const { return damaged_; }

 private:
  void Add(std::string_view content, const ProvenanceValues& provenance);

  PaddedBuffer text_;
  std::vector<ProvenanceValues> lines_;
  std::vector<std::string_view> damaged_;
};

}  // namespace millrace
