#include "core/base/archive.h"

#include "core/base/failure.h"

namespace millrace {

void Archive(const absl::Status& status, WireWriter& out) {
  out.PutText(status.ok() ? "" : FailureToJson(status).Write());
}

void Unarchive(WireReader& in, absl::Status& status) {
  if (const std::string_view text = in.GetText(); !text.empty())
    status = FailureFromJson(Json::Parse(text).value_or(Json()));
}

void Archive(const Json& json, WireWriter& out) { out.PutText(json.Write()); }

void Unarchive(WireReader& in, Json& json) { json = Json::Parse(in.GetText()).value_or(Json()); }

}  // namespace millrace
