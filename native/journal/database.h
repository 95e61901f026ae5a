// SQLite, with its statements cached and its errors thrown as Failures.

#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/base/json.h"
#include "native/base/failure.h"

struct sqlite3;
struct sqlite3_stmt;

namespace millrace {

// The disk would not take a write. It may take the next.
absl::Status JournalFailed(std::string_view cause);
absl::Status JournalDamaged(std::string_view cause);
bool IsJournalFailed(const absl::Status& status);
bool IsJournalDamaged(const absl::Status& status);

// CRC-32C of the parts end to end. SQLite itself does not notice a changed byte in a value.
uint32_t Checksum(std::initializer_list<std::string_view> parts);

// Bytes to bind as a BLOB. They must outlive the statement's use.
struct Blob {
  std::string_view bytes;
};

class Database;

// The rows of one query. A view of a column lasts until the next row.
class Rows {
 public:
  Rows(Database& database, sqlite3_stmt* statement) : database_(database), statement_(statement) {}
  Rows(Rows&& other) noexcept
      : database_(other.database_), statement_(std::exchange(other.statement_, nullptr)) {}
  ~Rows();

  bool Next();

  bool IsNull(int column) const;
  uint64_t Count(int column) const;
  double Number(int column) const;
  std::string_view Bytes(int column) const;
  std::string Text(int column) const { return std::string(Bytes(column)); }
  Json Parsed(int column) const;

 private:
  friend class Database;

  void Bind(int index, std::integral auto value) {
    BindInteger(index, static_cast<int64_t>(value));
  }
  void BindInteger(int index, int64_t value);
  void Bind(int index, double value);
  void Bind(int index, std::string_view text);
  void Bind(int index, Blob blob);
  void Bind(int index, const std::same_as<Json> auto& json) {
    if (!json.is_null()) Bind(index, std::string_view(json.Write()));
  }
  template <typename T>
  void Bind(int index, const std::optional<T>& value) {
    if (value) Bind(index, *value);
  }

  Database& database_;
  sqlite3_stmt* statement_;
};

// One thread may use it at a time. A statement must be done with before the same is used again.
class Database {
 public:
  Database(const std::filesystem::path& path, bool create);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // A null Json, like an empty optional, is bound as NULL.
  template <typename... Values>
  Rows Query(std::string_view sql, const Values&... values) {
    Rows rows(*this, Prepare(sql));
    [[maybe_unused]] int index = 0;
    (rows.Bind(++index, values), ...);
    return rows;
  }

  template <typename... Values>
  void Run(std::string_view sql, const Values&... values) {
    for (Rows rows = Query(sql, values...); rows.Next();) {
    }
  }

  // The first column of the first row, or 0 if there is none.
  template <typename... Values>
  uint64_t Count(std::string_view sql, const Values&... values) {
    Rows rows = Query(sql, values...);
    return rows.Next() ? rows.Count(0) : 0;
  }

  void RunScript(const char* sql);

  bool in_transaction() const;

  // Rises with each row that is written.
  uint64_t changes() const;

  // Whether closing copies the write-ahead log into the main file, as it does by default.
  void MergeLogOnClose(bool merge);

 private:
  friend class Rows;

  sqlite3_stmt* Prepare(std::string_view sql);
  void Check(int result) const;

  sqlite3* handle_ = nullptr;
  absl::flat_hash_map<std::string, sqlite3_stmt*> statements_;
};

}  // namespace millrace
