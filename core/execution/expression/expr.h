#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/mask.h"
#include "core/vector/column.h"

namespace millrace {

// A checked expression, evaluated a batch at a time. It keeps its own scratch
// space, so one thread may use it at once.
class Expr {
 public:
  explicit Expr(Type type) : type_(type) {}
  Expr(const Expr&) = delete;
  Expr& operator=(const Expr&) = delete;
  virtual ~Expr() = default;

  Type type() const { return type_; }

  // Valid until the next call, and while the batch is.
  virtual Vector Evaluate(const Batch& batch) = 0;

  // For a bool: the rows where it is true.
  virtual Mask Test(const Batch& batch) {
    return Compare(Comparison::kGreater, {Evaluate(batch).numbers, batch.size}, 0.0);
  }

  // For a bool: false only if the zone maps show that it holds for no row.
  virtual bool MayHold(const Columns& /*block*/) const { return true; }

  // Its value, if that is the same for every row.
  virtual std::optional<Scalar> constant() const { return std::nullopt; }

  // The column that it just reads, if any.
  virtual std::optional<size_t> column() const { return std::nullopt; }

 private:
  Type type_;
};

using ExprPtr = std::unique_ptr<Expr>;
using Exprs = std::vector<ExprPtr>;

}  // namespace millrace
