#include "core/base/failure.h"

#include "absl/strings/cord.h"

namespace millrace {
namespace {

constexpr std::string_view kDetailsPayload = "millrace/details";

}  // namespace

Json FailureToJson(const absl::Status& status) {
  Json failure = Json::Object();
  if (const std::optional<absl::Cord> details = status.GetPayload(kDetailsPayload))
    failure = Json::Parse(std::string(*details)).value_or(failure);
  failure.Set("code", ErrorCode(status));
  failure.Set("message", status.message());
  if (const std::optional<size_t> position = ErrorPosition(status))
    failure.Set("position", *position);
  return failure;
}

absl::Status FailureFromJson(const Json& failure) {
  return WithDetails(WithCode(failure["code"].text(), failure["message"].text()), failure);
}

absl::Status WithDetails(absl::Status status, const Json& details) {
  status.SetPayload(kDetailsPayload, absl::Cord(details.Write()));
  return status;
}

absl::Status Within(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status wider(status.code(), absl::StrCat(context, ": ", status.message()));
  status.ForEachPayload(
      [&](std::string_view name, const absl::Cord& payload) { wider.SetPayload(name, payload); });
  return wider;
}

}  // namespace millrace
