#include "core/vector/schema.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/base/text/suggest.h"
#include "core/base/text/text.h"

namespace millrace {

absl::Status Schema::Add(std::string_view name, Type type) {
  if (size() == kMaxColumns) return LimitExceeded("there are more columns than the limit of 4,096");
  if (!indices_.try_emplace(name, size()).second) {
    return BadOption("there is already a column named ", Quoted(name), "; choose another name");
  }
  names_.emplace_back(name);
  types_.push_back(type);
  traits_.push_back(Trait::kNone);
  return absl::OkStatus();
}

std::optional<size_t> Schema::Find(std::string_view name) const {
  const auto found = indices_.find(name);
  return found == indices_.end() ? std::nullopt : std::optional(found->second);
}

absl::StatusOr<size_t> Schema::Require(std::string_view name, std::string_view option) const {
  if (const std::optional<size_t> index = Find(name)) return *index;
  return BadOption(Quoted(option), " names the unknown column ", Quoted(name),
                   Suggest(name, names_));
}

absl::StatusOr<size_t> Schema::RequireTime(std::string_view name) const {
  MR_ASSIGN_OR_RETURN(const size_t index, Require(name, "timeColumn"));
  if (IsNumberOrDate(types_[index])) return index;
  return BadOption("the time column ", Quoted(name), " must be a date or a number, not ",
                   TypeName(types_[index]));
}

Json Schema::ToJson() const {
  Json columns = Json::Array();
  for (size_t i = 0; i < size(); ++i)
    columns.Push(Json::Object({{"name", names_[i]}, {"type", TypeName(types_[i])}}));
  return columns;
}

absl::StatusOr<Schema> Schema::FromJson(const Json& columns) {
  Schema schema;
  for (const Json& column : columns.items()) {
    const auto* type = std::ranges::find(kTypeNames, column["type"].text());
    if (type == kTypeNames.end()) return BadInput("unknown type ", column["type"].Write());
    MR_RETURN_IF_ERROR(
        schema.Add(column["name"].text(), static_cast<Type>(type - kTypeNames.begin())));
  }
  return schema;
}

}  // namespace millrace
