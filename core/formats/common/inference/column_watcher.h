#pragma once

#include "core/formats/common/inference/inferred_column.h"
#include "core/formats/common/reject_log.h"
#include "core/formats/common/row_builder.h"

namespace millrace {

// Notes a novelty when a decoder meets a value that may change its column.
class ColumnWatcher final : public ValueObserver {
 public:
  // `rows` and `rejects` must outlive this.
  ColumnWatcher(size_t column, const ColumnWatch& watch, RowBuilder& rows, RejectLog& rejects)
      : column_(column), watch_(watch), rows_(rows), rejects_(rejects) {}

  void Observe(std::string_view text, char decimal, bool readable) override;

 private:
  bool MayShowMark(std::string_view text, char decimal) const;

  size_t column_;
  ColumnWatch watch_;
  RowBuilder& rows_;
  RejectLog& rejects_;
};

}  // namespace millrace
