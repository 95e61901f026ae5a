#include <gmock/gmock.h>

#include "native/base/iconv_transcoder.h"

int main(int argc, char** argv) {
  millrace::TranscodeWithIconv();
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
