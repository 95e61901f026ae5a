// The calls that write and read binary formats apart from any stream.
//
// Rows cross in either direction as RecordBatch::Save() writes them.

#include <algorithm>
#include <utility>

#include "core/base/options.h"
#include "core/base/text/text.h"
#include "core/formats/arrow/arrow_format.h"
#include "core/formats/vectro/vectro_format.h"
#include "core/runtime/rpc.h"

namespace millrace {
namespace {

const Format& ReadSentFormat(Options& options) {
  const Format* format = Format::Read(options, IsFramed);
  return format != nullptr ? *format : kVectroFormat;
}

absl::StatusOr<Schema> ReadSentColumns(const Json& columns) {
  if (columns.keys().empty()) return BadOption("'columns' is needed, such as { price: 'number' }");
  Schema schema;
  for (size_t i = 0; i < columns.keys().size(); ++i) {
    const Json full = ColumnOptions(columns.items()[i]);
    Options options(full, absl::StrCat("the column ", Quoted(columns.keys()[i]), " that is sent"));
    const Type type = ReadColumnType(options);
    MR_RETURN_IF_ERROR(options.Finish());
    MR_RETURN_IF_ERROR(schema.Add(columns.keys()[i], type));
  }
  return schema;
}

}  // namespace

absl::StatusOr<RecordBatch> Rpc::PayloadRows(const Schema& schema) const {
  WireReader in(payload_.view());
  RecordBatch rows = RecordBatch::Load(in, schema.types());
  if (!in.ok() || !in.done()) return BadInput("the rows do not match their columns");
  const auto is_flag = [](double value) { return value == 0 || value == 1 || IsMissing(value); };
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema.types()[i] == Type::kBool && !std::ranges::all_of(rows.columns[i]->numbers, is_flag))
      return BadInput("the column ", Quoted(schema.names()[i]),
                      " is of bools, but has a number other than 1 or 0");
  }
  return rows;
}

// Gives their sizes.
Json Rpc::OutputMessages(const Messages& messages) {
  Json sizes = Json::Array();
  size_t total = 0;
  for (const std::string& message : messages) total += message.size();
  output_.reserve(total);
  for (const std::string& message : messages) {
    sizes.Push(message.size());
    output_ += message;
  }
  return sizes;
}

absl::Status Rpc::OutputArrow(const Result& result) {
  const std::unique_ptr<Encoder> encoder = Encoder::Create(kArrowFormat, result.schema);
  Messages messages;
  encoder->Begin(messages);
  MR_RETURN_IF_ERROR(encoder->Write(result.frame, messages));
  encoder->End(messages);
  OutputMessages(messages);
  return absl::OkStatus();
}

// {columns}, as a result has them, with its rows as payload, outputs an Arrow stream.
Rpc::Reply Rpc::ConvertToArrow(const Json& request) {
  Result result;
  MR_ASSIGN_OR_RETURN(result.schema, Schema::FromJson(request["columns"]));
  MR_ASSIGN_OR_RETURN(result.frame, PayloadRows(result.schema));
  MR_RETURN_IF_ERROR(OutputArrow(result));
  return Json();
}

// {id, options} gives the columns.
Rpc::Reply Rpc::CreateEncoder(const Json& request) {
  Options options(request["options"], "a BatchEncoder");
  const Format& format = ReadSentFormat(options);
  const Json& columns = options.Object("columns");
  MR_RETURN_IF_ERROR(options.Finish());
  MR_ASSIGN_OR_RETURN(const Schema schema, ReadSentColumns(columns));
  encoders_[request["id"].count()] = Encoder::Create(format, schema);
  return schema.ToJson();
}

// {id, part} outputs the "schema", the "rows" of the payload, or the "end".
Rpc::Reply Rpc::UseEncoder(const Json& request) {
  MR_ASSIGN_OR_RETURN(const auto* found, Find(encoders_, request["id"]));
  Encoder& encoder = **found;
  const std::string& part = request["part"].text();
  Messages messages;
  if (part == "schema") encoder.Begin(messages);
  if (part == "end") encoder.End(messages);
  if (part == "rows") {
    MR_ASSIGN_OR_RETURN(const RecordBatch rows, PayloadRows(encoder.schema()));
    MR_RETURN_IF_ERROR(encoder.Write(rows, messages));
  }
  return OutputMessages(messages);
}

// {id, options} gives {columns, host, port, transport}.
Rpc::Reply Rpc::CreateEmitter(const Json& request) {
  constexpr std::string_view kTransports[] = {"tcp", "ws"};
  Options options(request["options"], "an Emitter");
  const Format& format = ReadSentFormat(options);
  const Json& columns = options.Object("columns");
  const std::optional<uint64_t> port = options.Count("port");
  if (!port || *port > UINT16_MAX)
    options.Refuse("port", "from 1 to 65535, or 0 for any that is free");
  const std::string host = options.Text("host").value_or("127.0.0.1");
  if (host.empty()) options.Refuse("host", "a name or an address");
  const size_t transport = options.Choice("transport", kTransports).value_or(0);
  MR_RETURN_IF_ERROR(options.Finish());
  MR_ASSIGN_OR_RETURN(const Schema schema, ReadSentColumns(columns));
  emitters_.try_emplace(request["id"].count(),
                        [&format, schema] { return Encoder::Create(format, schema); });
  return Json::Object({{"columns", schema.ToJson()},
                       {"host", host},
                       {"port", port.value_or(0)},
                       {"transport", kTransports[transport]}});
}

// {id, event, receiver} gives {counts}. The events are Fanout's: "add" with rows as payload,
// "deal", "join", "sent", "end" and "leave". A parcel is output, and described by {receiver,
// sizes}.
Rpc::Reply Rpc::UseEmitter(const Json& request) {
  MR_ASSIGN_OR_RETURN(Fanout* const fanout, Find(emitters_, request["id"]));
  const std::string& event = request["event"].text();
  const uint64_t receiver = request["receiver"].count();
  std::optional<Fanout::Parcel> parcel;
  if (event == "add") {
    MR_ASSIGN_OR_RETURN(const RecordBatch rows, PayloadRows(fanout->schema()));
    MR_RETURN_IF_ERROR(fanout->Add(rows, rows.rows()));
  }
  if (event == "deal") parcel = fanout->Deal();
  if (event == "join") parcel = fanout->Join(receiver);
  if (event == "sent") fanout->Sent(receiver);
  if (event == "end") parcel = fanout->End(receiver);
  if (event == "leave") fanout->Leave(receiver);

  const auto& [waiting, unsent, sent, dropped] = fanout->counts();
  Json reply = Json::Object({{"counts", Json::Object({{"waitingRows", waiting},
                                                      {"unsentRows", unsent},
                                                      {"sentRows", sent},
                                                      {"droppedRows", dropped}})}});
  if (parcel)
    reply.Add("parcel", Json::Object({{"receiver", parcel->receiver},
                                      {"sizes", OutputMessages(parcel->messages)}}));
  return reply;
}

// {id, options}
Rpc::Reply Rpc::CreateReader(const Json& request) {
  Options options(request["options"], "a FrameReader");
  const Format* format = Format::Read(options, IsFramed);
  MR_RETURN_IF_ERROR(options.Finish());
  readers_.try_emplace(request["id"].count(), format);
  return Json();
}

// {id}, with any further input as payload, gives the next {event}, if there is one. A "schema"
// has {columns, skipped}, and a "batch" outputs its rows. {id, last} checks the end of the input.
Rpc::Reply Rpc::UseReader(const Json& request) {
  MR_ASSIGN_OR_RETURN(FrameReader* const reader, Find(readers_, request["id"]));
  if (request["last"].is_true()) MR_RETURN_IF_ERROR(reader->CheckEnd());
  if (payload_.size() > 0) reader->Append(payload_.view());
  MR_ASSIGN_OR_RETURN(const FrameReader::Event event, reader->Next());
  switch (event) {
    case FrameReader::Event::kNothing: return Json::Object();
    case FrameReader::Event::kEnd: return Json::Object({{"event", "end"}});
    case FrameReader::Event::kBatch: {
      WireWriter out;
      reader->batch().Save(out);
      output_ = std::move(out).Take();
      return Json::Object({{"event", "batch"}});
    }
    case FrameReader::Event::kSchema: break;
  }
  return Json::Object({{"event", "schema"},
                       {"columns", reader->schema().ToJson()},
                       {"skipped", Json::Array(reader->unreadable())}});
}

}  // namespace millrace
