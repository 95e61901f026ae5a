#include "native/cli/input/sample.h"

#include <algorithm>
#include <utility>

#include "core/formats/common/binary/alignment.h"

namespace millrace {
namespace {

// How long a slow pipe is given to show its columns when rows are to be printed as
// they come. Any other question waits for the end anyway, and so for a full sample.
constexpr std::chrono::milliseconds kSamplePatience(250);

// A program may print a few plain lines as it starts, and only then its JSON.
constexpr std::chrono::seconds kBannerPatience(5);

bool MayBeBanner(const Inference& inference, const FormatOptions& given) {
  const bool said = given.format != nullptr || given.header || given.delimiter != kAuto;
  return !said && inference.is_all_text() && inference.records < kMaxTitleLines;
}

}  // namespace

absl::StatusOr<Sampled> SampleSource(std::unique_ptr<ByteSource> source, const FormatOptions& given,
                                     bool hurry) {
  std::string sample(kSectionAlignment, '\0');
  MR_ASSIGN_OR_RETURN(const Filled first, Fill(*source, sample, kSamplePatience));
  sample.resize(first.bytes);
  const bool framed = Format::DetectBinary(sample) != nullptr;
  source = Prepend(std::exchange(sample, ""), first.ended ? nullptr : std::move(source));
  while (true) {
    const size_t start = sample.size();
    const size_t room = start + std::max(kInferenceBytes, start);
    sample.resize(room);
    MR_ASSIGN_OR_RETURN(const Filled filled,
                        Fill(*source, std::span(sample).subspan(start),
                             hurry || framed ? kSamplePatience : std::chrono::hours(24)));
    sample.resize(start + filled.bytes);
    MR_ASSIGN_OR_RETURN(Inference inference, Infer(sample, given));
    const bool has_line =
        sample.find_first_of("\r\n") != std::string::npos || !inference.format.format->tabular;
    // A binary input may say nothing more, for as long as it likes, once it has given its schema.
    const bool binary = inference.format.format->binary;
    const bool paused = binary && !inference.columns.empty() && start + filled.bytes < room;
    const size_t most = binary && inference.columns.empty() ? 2 * kMaxFrameBytes : kMaxRecordBytes;
    if (!filled.ended && sample.size() < room && MayBeBanner(inference, given) &&
        source->Ready(kBannerPatience))
      continue;
    if ((inference.records > 0 && has_line) || filled.ended || paused || sample.size() > most) {
      return Sampled{std::move(inference),
                     Prepend(std::move(sample), filled.ended ? nullptr : std::move(source))};
    }
  }
}

}  // namespace millrace
