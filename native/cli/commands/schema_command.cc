#include <algorithm>
#include <chrono>
#include <future>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/formats/common/inference/inference.h"
#include "native/cli/commands/commands.h"
#include "native/cli/commands/parallel_reader.h"
#include "native/cli/input/input_review.h"
#include "native/cli/input/open_input.h"
#include "native/cli/input/spool.h"

namespace millrace {
namespace {

constexpr uint64_t kMostChunksKept = 1024;

// A line for each option and for each column, so that it is easy to edit.
std::string Indented(const Json& object, size_t depth) {
  const std::string margin(2 * depth, ' ');
  std::vector<std::string> lines;
  for (size_t i = 0; i < object.keys().size(); ++i) {
    const Json& value = object.items()[i];
    lines.push_back(
        absl::StrCat(margin, "  ", Json(object.keys()[i]).Write(), ": ",
                     depth == 0 && value.is_object() ? Indented(value, 1) : value.Write()));
  }
  return absl::StrCat("{\n", absl::StrJoin(lines, ",\n"), "\n", margin, "}");
}

// A file is read to its end, and any other source until it has long shown nothing new.
absl::Status ReadForFields(const InputPlan& plan, Spool& input, bool is_file) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds kQuietEnough(3);
  constexpr std::chrono::milliseconds kLookEvery(100);
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<ParallelReader> reader,
                      ParallelReader::Create(plan, {}));
  // A pipe's first rows are enough for a second look.
  const auto keep = [&](uint64_t turn, const Chunk& chunk) {
    if (turn < kMostChunksKept) input.Keep(turn, chunk);
  };
  std::future<absl::Status> outcome =
      std::async(std::launch::async, [&] { return reader->Run(input, {.read = keep}); });
  uint64_t revision = 0;
  for (Clock::time_point changed; outcome.wait_for(kLookEvery) == std::future_status::timeout;) {
    reader->With([&](const auto& /*stats*/) {
      const ColumnRevision& latest = plan.inferrer->revision();
      if (std::exchange(revision, latest.number) != latest.number || latest.surveys_first_rows)
        changed = Clock::now();
    });
    if (!is_file && Clock::now() - changed > kQuietEnough) input.Stop();
  }
  // What came before a fault has shown its columns all the same, unless it too was misread.
  const absl::Status status = outcome.get();
  const bool is_fatal = plan.inferrer->seen().fields().empty() || IsEncodingFault(status);
  return is_fatal ? status : absl::OkStatus();
}

absl::StatusOr<ExitStatus> PrintSchema(QueryOptions options) {
  const QueryFlags everything{.wants_all_columns = true};
  MR_ASSIGN_OR_RETURN(const InputPlan of_records,
                      InputPlan::Create(options, everything, Typing::kFinite));
  InputPlan plan = of_records;
  MR_ASSIGN_OR_RETURN(const std::vector<Address> addresses, Address::ParseAll(options));
  const bool is_file = addresses.front().IsFile();
  MR_ASSIGN_OR_RETURN(
      const std::unique_ptr<OpenInput> open,
      OpenInput::Create(options, is_file ? std::nullopt : std::optional(Liveness())));
  Spool input(open->input());
  MR_RETURN_IF_ERROR(ReadForFields(plan, input, is_file));
  if (const auto rows = LikelyRows(plan.inferrer->seen()); rows && !options.rows) {
    options.rows = rows;
    MR_ASSIGN_OR_RETURN(plan, InputPlan::Create(options, everything, Typing::kFinite));
    input.Rewind();
    MR_RETURN_IF_ERROR(ReadForFields(plan, input, is_file));
  }
  const absl::StatusOr<Json> stream = ToStreamOptions(*plan.inferrer, plan.spec->format);
  MR_RETURN_IF_ERROR(addresses.front().About(stream.status()));
  MR_RETURN_IF_ERROR(WriteAll(stdout, {Indented(*stream, 0), "\n"}));
  return kDone;
}

}  // namespace

ExitStatus RunSchemaCommand(const QueryOptions& options) { return ExitWith(PrintSchema(options)); }

}  // namespace millrace
