#include "native/server/streams/stream_columns.h"

#include <utility>

#include "core/runtime/live/window_definition.h"
#include "native/base/failure.h"

namespace millrace {

StreamSpecPtr StreamColumns::Latest() const {
  if (followed_) return followed_();
  const std::scoped_lock lock(mutex_);
  return latest_;
}

absl::StatusOr<StreamSpecPtr> StreamColumns::Learn(const Survey& survey) {
  const std::scoped_lock lock(mutex_);
  inferrer_.Learn(survey);
  return Revise();
}

StreamSpecPtr StreamColumns::Want(const WindowSpec& window) {
  if (followed_) return followed_();
  const std::scoped_lock lock(mutex_);
  Must(WantFieldsOf(window, inferrer_));
  return Must(Revise());
}

StreamSpecPtr StreamColumns::Restore(const Json& saved) {
  if (followed_) return followed_();
  const std::scoped_lock lock(mutex_);
  inferrer_.Restore(saved);
  return Must(Revise());
}

std::vector<Warning> StreamColumns::FindWarnings(const Coverage& coverage,
                                                 const Json& windows) const {
  if (followed_) return {};
  const std::scoped_lock lock(mutex_);
  std::vector<QuerySpec> questions;
  for (const Json& definition : windows.items()) {
    if (!latest_->is_open()) break;
    if (absl::StatusOr<WindowDefinition> parsed = WindowDefinition::Parse(definition, *latest_);
        parsed.ok())
      questions.push_back(std::move(parsed->window.query));
  }
  return millrace::FindWarnings(coverage, *latest_, inferrer_, std::move(questions));
}

absl::StatusOr<StreamSpecPtr> StreamColumns::Revise() {
  if (inferrer_.revision().number == latest_->revision.number) return latest_;
  MR_ASSIGN_OR_RETURN(StreamSpec spec, latest_->Revised(inferrer_.revision()));
  return latest_ = std::make_shared<StreamSpec>(std::move(spec));
}

}  // namespace millrace
