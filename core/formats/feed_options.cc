#include "core/formats/feed_options.h"

#include <utility>

#include "core/base/options.h"
#include "core/base/text/text.h"
#include "core/base/web_page.h"
#include "core/formats/common/decode_spec.h"
#include "core/formats/vectro/vectro_format.h"

namespace millrace {
namespace {

const Format* ReadSentFormat(Options& options) {
  const Format* format = Format::Read(options, IsFramed);
  return format != nullptr ? format : &kVectroFormat;
}

absl::StatusOr<Schema> ReadSentColumns(const Json& columns) {
  if (columns.keys().empty()) return BadOption("'columns' is needed, such as { price: 'number' }");
  Schema schema;
  for (size_t i = 0; i < columns.keys().size(); ++i) {
    const Json full = ColumnOptions(columns.items()[i]);
    Options options(full, absl::StrCat("the column ", Quoted(columns.keys()[i]), " that is sent"));
    const Type type = ReadColumnType(options);
    if (type == Type::kHugeInt) options.Refuse("type", "no wider than integer");
    MR_RETURN_IF_ERROR(options.Finish());
    MR_RETURN_IF_ERROR(schema.Add(columns.keys()[i], type));
  }
  return schema;
}

}  // namespace

absl::StatusOr<EncoderOptions> EncoderOptions::Read(const Json& given) {
  Options options(given, "a BatchEncoder");
  const Format* format = ReadSentFormat(options);
  const Json& columns = options.Object("columns");
  MR_RETURN_IF_ERROR(options.Finish());
  MR_ASSIGN_OR_RETURN(Schema schema, ReadSentColumns(columns));
  return EncoderOptions{format, std::move(schema)};
}

absl::StatusOr<EmitterOptions> EmitterOptions::Read(const Json& given) {
  Options options(given, "an Emitter");
  const Format* format = ReadSentFormat(options);
  const Json& columns = options.Object("columns");
  const std::optional<uint64_t> port = options.Count("port");
  if (!port || *port > UINT16_MAX)
    options.Refuse("port", "from 1 to 65535, or 0 for any that is free");
  std::string host = options.Text("host").value_or("127.0.0.1");
  if (host.empty()) options.Refuse("host", "a name or an address");
  const size_t transport = options.Choice("transport", kTransportNames).value_or(0);
  const std::vector<std::string> given_origins = options.Texts("origins");
  MR_RETURN_IF_ERROR(options.Finish());
  MR_ASSIGN_OR_RETURN(std::vector<std::string> origins, ReadOrigins(given_origins));
  MR_ASSIGN_OR_RETURN(Schema schema, ReadSentColumns(columns));
  return EmitterOptions{.feed = {format, std::move(schema)},
                        .host = std::move(host),
                        .port = static_cast<uint16_t>(port.value_or(0)),
                        .transport = static_cast<Transport>(transport),
                        .origins = std::move(origins)};
}

absl::StatusOr<FrameReaderOptions> FrameReaderOptions::Read(const Json& given) {
  Options options(given, "a FrameReader");
  const Format* format = Format::Read(options, IsFramed);
  MR_RETURN_IF_ERROR(options.Finish());
  return FrameReaderOptions{format};
}

}  // namespace millrace
