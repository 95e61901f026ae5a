#pragma once

#include <gtest/gtest.h>

#include "hwy/targets.h"

namespace millrace {

// Runs `body` on each vector target that this machine has.
template <typename Body>
void OnEveryTarget(Body body) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace millrace
