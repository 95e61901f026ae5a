#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/formats/common/inference/column_choice.h"
#include "core/formats/common/inference/survey.h"

namespace millrace {

// Keeps one stream's columns in step with its input.
//
// It is not shown every row. Each revision says which values could change it, a decoder stops at
// the first such, and that morsel's survey comes here. Surveys must come in the order of the input.
class SchemaInferrer {
 public:
  // `declared` is a stream's `columns`, already checked. With `has_marks`, no option has said
  // which the decimal mark is.
  SchemaInferrer(const Json& declared, Openness openness, Typing typing, bool has_marks);

  // Says what a question asks of a field. With `at_once`, it gets a column even before it is seen.
  void Want(std::string_view name, const ColumnNeed& need, bool at_once);

  // Likewise of each field that is not named.
  void WantOthers(const ColumnNeed& need) { need_of_others_ = need; }

  void Learn(const Survey& survey);

  const ColumnRevision& revision() const { return revision_; }

  // ---- For a finite input.

  // Comes before the input is read again, so that no value is taken for a first one twice.
  void Rewind();

  // For a column that is only ordered, and has proved to be mostly text. Says whether it was such.
  bool KeepAsText(std::string_view column);

  // The last column to have been added, or to have changed how it reads.
  const std::string& last_changed() const { return last_changed_; }

  // ---- What has been seen.

  const Survey& seen() const { return seen_; }

  // The columns that stand for the input's fields, in their order, and then the declared ones.
  // With `rows`, those from outside them are left out.
  std::vector<std::string> ListedColumns() const;

  // What has been seen for a column. Null if it is declared, or nothing has.
  const ColumnGuess* GuessOf(std::string_view column) const;

  // How a column's later values show that earlier ones are misread. Empty if they do not.
  std::string FindContradiction(size_t column) const;

  // Whether it is that of a column or a field.
  bool Knows(std::string_view name) const {
    return by_name_.contains(name) || seen_.Find(name) != nullptr;
  }

  // Whether a field has been left out, as there were kMaxColumns already.
  bool is_full() const { return is_full_; }

  // The `columns` that would suit the input so far, were they declared.
  Json Declaration() const;

  // ---- For a journal. What a release has saved, each later one must restore.

  static Json Save(const ColumnRevision& revision);
  void Restore(const Json& saved);

 private:
  struct Entry {
    std::string name;
    std::string field;
    Json declared;  // Null if it is inferred.
    std::optional<ColumnChoice> choice;
    bool changed_mark = false;  // Values were stored with a point before a comma showed.
    uint32_t place = InferredColumn::kLastPlace;
  };

  Entry* AddEntry(std::string name, std::string field);
  void Absorb(const Survey& survey);
  void NameFieldsInOrder();
  void AddColumns();
  void PlaceColumns();
  void Revise();
  bool IsOutsideRows(std::string_view field) const;

  Typing typing_;
  bool has_marks_;
  bool rewound_ = false;
  bool is_full_ = false;
  uint32_t next_place_ = 0;
  Survey seen_;
  absl::flat_hash_map<std::string, ColumnNeed> needs_;
  ColumnNeed need_of_others_;
  std::vector<Entry> entries_;  // One for each column.
  absl::flat_hash_map<std::string, size_t> by_name_;
  ColumnRevision revision_;
  std::string last_changed_;
};

}  // namespace millrace
