#include <gmock/gmock.h>

#include "native/libraries/libraries.h"

int main(int argc, char** argv) {
  millrace::UseNativeLibraries();
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
