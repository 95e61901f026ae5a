#include "native/journal/database.h"

#include <sqlite3.h>

#include <system_error>

#include "absl/crc/crc32c.h"
#include "absl/strings/match.h"

namespace millrace {
namespace {

constexpr std::string_view kFailedCode = "JOURNAL_FAILED";
constexpr std::string_view kDamagedCode = "JOURNAL_DAMAGED";

// Someone may be looking at the journal with sqlite3.
constexpr int kBusyMs = 2000;

// SQLite has one code for a journal that lacks a table or column, and for much that is no damage.
bool IsOfLayout(std::string_view cause) {
  return cause.starts_with("no such table") || cause.starts_with("no such column") ||
         absl::StrContains(cause, "has no column") || cause.starts_with("unsupported file format");
}

}  // namespace

absl::Status JournalFailed(std::string_view cause) {
  return WithCode(kFailedCode, absl::StrCat("the journal cannot be written: ", cause));
}

absl::Status JournalDamaged(std::string_view cause) {
  return WithCode(kDamagedCode, absl::StrCat("the journal is damaged: ", cause));
}

bool IsJournalFailed(const absl::Status& status) { return ErrorCode(status) == kFailedCode; }
bool IsJournalDamaged(const absl::Status& status) { return ErrorCode(status) == kDamagedCode; }

uint32_t Checksum(std::initializer_list<std::string_view> parts) {
  absl::crc32c_t crc{0};
  for (const std::string_view part : parts) crc = absl::ExtendCrc32c(crc, part);
  return static_cast<uint32_t>(crc);
}

Rows::~Rows() {
  if (statement_ == nullptr) return;
  sqlite3_reset(statement_);
  sqlite3_clear_bindings(statement_);
}

bool Rows::Next() {
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) database_.Check(result);
  return result == SQLITE_ROW;
}

bool Rows::IsNull(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

uint64_t Rows::Count(int column) const {
  return static_cast<uint64_t>(sqlite3_column_int64(statement_, column));
}

double Rows::Number(int column) const { return sqlite3_column_double(statement_, column); }

std::string_view Rows::Bytes(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {bytes, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

Json Rows::Parsed(int column) const {
  if (IsNull(column)) return {};
  absl::StatusOr<Json> json = Json::Parse(Bytes(column));
  if (json.ok()) return *std::move(json);
  throw Failure(JournalDamaged(
      absl::StrCat("a value of '", sqlite3_column_name(statement_, column), "' is not JSON")));
}

void Rows::BindInteger(int index, int64_t value) {
  database_.Check(sqlite3_bind_int64(statement_, index, value));
}

void Rows::Bind(int index, double value) {
  database_.Check(sqlite3_bind_double(statement_, index, value));
}

// To SQLite a null pointer is NULL, and an empty view may have one.
void Rows::Bind(int index, std::string_view text) {
  database_.Check(sqlite3_bind_text64(statement_, index, text.empty() ? "" : text.data(),
                                      text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::Bind(int index, Blob blob) {
  database_.Check(sqlite3_bind_blob64(statement_, index,
                                      blob.bytes.empty() ? "" : blob.bytes.data(),
                                      blob.bytes.size(), SQLITE_STATIC));
}

Database::Database(const std::filesystem::path& path, bool create) {
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (create ? SQLITE_OPEN_CREATE : 0);
  const int result = sqlite3_open_v2(path.c_str(), &handle_, flags, nullptr);
  if (const absl::Status status = Catching([&] { Check(result); }); !status.ok()) {
    sqlite3_close(handle_);
    throw Failure(status);
  }
  sqlite3_busy_timeout(handle_, kBusyMs);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(handle_);
}

void Database::RunScript(const char* sql) {
  Check(sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr));
}

bool Database::in_transaction() const { return sqlite3_get_autocommit(handle_) == 0; }

uint64_t Database::changes() const {
  return static_cast<uint64_t>(sqlite3_total_changes64(handle_));
}

void Database::MergeLogOnClose(bool merge) {
  sqlite3_db_config(handle_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, merge ? 0 : 1, nullptr);
}

sqlite3_stmt* Database::Prepare(std::string_view sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    Check(sqlite3_prepare_v3(handle_, sql.data(), static_cast<int>(sql.size()),
                             SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  }
  return statement;
}

void Database::Check(int result) const {
  if (result == SQLITE_OK) return;
  const std::string cause = sqlite3_errmsg(handle_);
  switch (result) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_CONSTRAINT: throw Failure(JournalDamaged(cause));
    case SQLITE_ERROR:
      throw Failure(IsOfLayout(cause) ? JournalDamaged(cause) : JournalFailed(cause));
    case SQLITE_FULL: throw Failure(JournalFailed("the disk is full"));
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
      if (const int system_error = sqlite3_system_errno(handle_); system_error != 0) {
        throw Failure(JournalFailed(
            absl::StrCat(cause, " (", std::generic_category().message(system_error), ")")));
      }
      [[fallthrough]];
    default: throw Failure(JournalFailed(cause));
  }
}

}  // namespace millrace
