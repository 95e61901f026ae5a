find_package(GTest REQUIRED)
find_package(simdjson REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc)
add_executable(millrace_tests ${sources} support/main.cc)
millrace_group_by_folder(millrace_tests ${sources})
target_link_libraries(millrace_tests PRIVATE
  GTest::gmock GTest::gtest millrace_native millrace_warnings simdjson::simdjson)

add_executable(native_twin support/native_twin.cc)
target_link_libraries(native_twin PRIVATE millrace_core millrace_warnings)

enable_testing()
add_test(NAME millrace_tests COMMAND millrace_tests)
