#include "native/server/cluster/part_answers.h"

#include <utility>

#include "absl/base/no_destructor.h"

namespace millrace {
namespace {

using runtime::ResultForm;

const runtime::SharingPtr& OwnShareOnly() {
  static const absl::NoDestructor<runtime::SharingPtr> sharing(
      std::make_shared<runtime::Sharing>());
  return *sharing;
}

Task<runtime::Answer> AnswerFor(Services& part, const PartQuery::Query& asked, double /*now*/) {
  const QuerySpec spec = Must(QuerySpec::Parse(asked.query));
  const runtime::Id table = part.catalog().Stream(asked.stream).id();
  co_return co_await Ask(part.context().engine(), [&](runtime::Engine& engine) {
    return engine.Query(table, spec, ResultForm::kRows, OwnShareOnly());
  });
}

Task<runtime::Answer> AnswerFor(Services& part, const SqlSpec& spec, double now) {
  return Ask(part.context().engine(), [&spec, now](runtime::Engine& engine) {
    return engine.Sql(spec, now, ResultForm::kRows, OwnShareOnly());
  });
}

Task<runtime::Answer> AnswerFor(Services& part, const PartQuery::Window& asked, double now) {
  ServedStream& stream = part.catalog().Stream(asked.stream);
  return stream.loop().Run(stream.state().Read(asked.window, asked.read, now, OwnShareOnly()));
}

Task<runtime::Answer> AnswerFor(Services& part, const PartQuery::View& asked, double now) {
  const std::shared_ptr<ServedView> view =
      asked.view.name.empty() ? co_await ServedView::Open(part.context(), asked.view)
                              : part.catalog().View(asked.view.name);
  co_return co_await view->Read(asked.read, now, OwnShareOnly());
}

}  // namespace

Task<runtime::Share> ShareOf(Services& part, PartQuery query) {
  const auto answer = [&](const auto& asked) { return AnswerFor(part, asked, query.now); };
  co_return (co_await std::visit(answer, query.what)).share;
}

}  // namespace millrace
