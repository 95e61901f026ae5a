find_package(GTest REQUIRED)
find_package(simdjson REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cc)
list(FILTER sources EXCLUDE REGEX "/native/(flow|engine)_test.cc$")
add_executable(millrace_tests ${sources} support/main.cc)
set_target_properties(millrace_tests PROPERTIES UNITY_BUILD ${MILLRACE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(support/main.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(millrace_tests PRIVATE
  GTest::gmock GTest::gtest boost_headers millrace_cli millrace_libraries millrace_server millrace_warnings
  simdjson::simdjson)

add_executable(native_twin support/native_twin.cc)
target_link_libraries(native_twin PRIVATE millrace_core millrace_libraries millrace_warnings)

add_executable(surfaces_twin support/surfaces_twin.cc)
target_link_libraries(surfaces_twin PRIVATE boost_headers millrace_client millrace_warnings)

add_executable(kafka_peer support/brokers/kafka_peer.cc)
target_link_libraries(kafka_peer PRIVATE boost_headers millrace_warnings "${KAFKA_LIBRARY}")

# These are also built under ThreadSanitizer.
add_executable(flow_tests native/engine_test.cc native/flow_test.cc)
target_link_libraries(flow_tests PRIVATE GTest::gmock GTest::gtest_main millrace_engine millrace_warnings)
add_executable(flow_twin support/flow_twin.cc)
target_link_libraries(flow_twin PRIVATE millrace_flow millrace_warnings)
add_executable(client_twin support/client_twin.cc)
target_link_libraries(client_twin PRIVATE millrace_client millrace_warnings)

# Optimising these would take longer than it saves.
foreach(target millrace_tests surfaces_twin flow_tests client_twin)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

# Every build has its compile commands, for clang-tidy.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cc)
add_executable(fuzzer ${fuzz_sources})
millrace_group_by_folder(fuzzer ${fuzz_sources})
target_link_libraries(fuzzer PRIVATE boost_headers millrace_libraries millrace_server millrace_warnings simdjson::simdjson)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
if(NOT MILLRACE_FUZZ)
  set_target_properties(fuzzer PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

enable_testing()
add_test(NAME millrace_tests COMMAND millrace_tests)
add_test(NAME flow_tests COMMAND flow_tests)
