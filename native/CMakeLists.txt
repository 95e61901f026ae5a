find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/asio.hpp REQUIRED)

file(GLOB_RECURSE flow_sources CONFIGURE_DEPENDS flow/*.cc)
add_library(millrace_flow STATIC ${flow_sources})
millrace_group_by_folder(millrace_flow ${flow_sources})
target_include_directories(millrace_flow SYSTEM PRIVATE "${BOOST_INCLUDE_DIR}")
target_link_libraries(millrace_flow PUBLIC millrace_base Threads::Threads PRIVATE millrace_warnings)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS io/*.cc cli/*.cc)
add_library(millrace_native STATIC ${sources})
millrace_group_by_folder(millrace_native ${sources})
target_include_directories(millrace_native SYSTEM PRIVATE "${BOOST_INCLUDE_DIR}")
target_link_libraries(millrace_native
  PUBLIC millrace_core
  PRIVATE absl::time millrace_warnings Threads::Threads ZLIB::ZLIB)

add_executable(millrace main.cc)
target_compile_definitions(millrace PRIVATE MILLRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(millrace PRIVATE CLI11::CLI11 millrace_native millrace_warnings)
if(MILLRACE_PROGRAM_DIR)
  set_target_properties(millrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${MILLRACE_PROGRAM_DIR}")
endif()
