#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/runtime/stream_spec.h"
#include "native/cli/commands/commands.h"
#include "native/cli/format_flags.h"
#include "native/cli/input/open_input.h"

namespace millrace {
namespace {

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

absl::StatusOr<ExitStatus> PrintSchema(const QueryOptions& options) {
  MR_ASSIGN_OR_RETURN(const FormatOptions given, ReadFormatFlags(options));
  MR_ASSIGN_OR_RETURN(const Json declared, GivenColumns(options));
  MR_ASSIGN_OR_RETURN(const std::unique_ptr<OpenInput> open, OpenInput::Create(options));
  MR_ASSIGN_OR_RETURN(const Inference inference, open->input().Sample(given, /*hurry=*/true));
  absl::StatusOr<Json> stream = inference.ToStreamOptions();
  MR_RETURN_IF_ERROR(open->addresses().front().About(stream.status()));

  Json columns = (*stream)["columns"];
  for (size_t i = 0; i < declared.keys().size(); ++i)
    columns.Set(declared.keys()[i], declared.items()[i]);
  stream->Set("columns", columns);
  MR_RETURN_IF_ERROR(StreamSpec::Parse(*stream).status());
  MR_RETURN_IF_ERROR(WriteAll(stdout, {Indented(*stream, 0), "\n"}));
  return kDone;
}

}  // namespace

ExitStatus RunSchemaCommand(const QueryOptions& options) { return ExitWith(PrintSchema(options)); }

}  // namespace millrace
