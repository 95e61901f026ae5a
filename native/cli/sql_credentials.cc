#include "native/cli/sql_credentials.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/parser/sql/parser.h"
#include "native/net/broker_address.h"

namespace millrace {
namespace {

// For the address in quotes whose "://" is at `separator`. A broker's has no @ after its hosts, so
// there a password with a stray / is hidden too. `users` are those hidden so far. Each after the
// first keeps its number, since two sources may differ in nothing else.
void HideUser(std::string& sql, size_t separator, std::vector<std::string>& users) {
  const size_t start = separator + 3;
  size_t end = start;
  while (end < sql.size() && (sql[end] != '\'' || sql[end + 1] == '\''))
    end += sql[end] == '\'' ? 2 : 1;
  if (!BrokerAddress::IsOne(std::string_view(sql).substr(sql.rfind('\'', separator) + 1)))
    end = std::min(end, sql.find_first_of("/?", start));
  const size_t at = std::string_view(sql).substr(start, end - start).rfind('@');
  if (at == std::string_view::npos) return;
  const std::string user = sql.substr(start, at);
  const size_t earlier = std::ranges::find(users, user) - users.begin();
  if (earlier == users.size()) users.push_back(user);
  const std::string number = earlier > 0 ? absl::StrCat(earlier + 1) : "";
  if (number.size() <= at) sql.replace(start, at, std::string(at - number.size(), '*') + number);
}

}  // namespace

std::map<std::string, std::string> HideCredentials(std::string& sql) {
  std::vector<std::string> users;
  const absl::StatusOr<sql::Statement> given = sql::Parse(sql);
  if (!given.ok()) {
    for (size_t at = sql.find("://"); at != std::string::npos; at = sql.find("://", at + 1))
      HideUser(sql, at, users);
    return {};
  }
  for (const sql::TableName& table : given->tables) {
    if (table.is_source && table.name.find("://") != std::string::npos)
      HideUser(sql, sql.find("://", table.offset), users);
  }
  const sql::Statement hidden = sql::Parse(sql).value_or(*given);
  std::map<std::string, std::string> sources;
  for (size_t i = 0; i < hidden.tables.size(); ++i)
    sources[hidden.tables[i].name] = given->tables[i].name;
  return sources;
}

}  // namespace millrace
