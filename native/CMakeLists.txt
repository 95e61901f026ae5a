find_package(CLI11 REQUIRED)
find_package(SQLite3 3.38 REQUIRED)
find_package(Threads REQUIRED)
set(OPENSSL_USE_STATIC_LIBS ON)
find_package(OpenSSL REQUIRED)
set(ZLIB_USE_STATIC_LIBS ON)
find_package(ZLIB REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS url)
find_package(utf8proc CONFIG REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(SNAPPY_LIBRARY snappy REQUIRED)
find_library(KAFKA_LIBRARY NAMES librdkafka.so.1 rdkafka REQUIRED)
set(codec_libraries "${ZSTD_LIBRARY}" "${LZ4_LIBRARY}" "${SNAPPY_LIBRARY}")

add_library(boost_headers INTERFACE)
target_link_libraries(boost_headers INTERFACE Boost::headers)

function(millrace_native_library target)
  list(TRANSFORM ARGN APPEND "/*.cc" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} STATIC ${sources})
  millrace_group_by_folder(${target} ${sources})
  target_link_libraries(${target} PUBLIC Threads::Threads PRIVATE boost_headers millrace_warnings)
endfunction()

millrace_native_library(millrace_native_base base)
# The public headers have the same paths here as when they are installed.
target_include_directories(millrace_native_base PUBLIC include/millrace)
target_link_libraries(millrace_native_base PUBLIC millrace_core
  PRIVATE utf8proc::utf8proc ZLIB::ZLIB ${codec_libraries})

# These do not see the folder of Boost's headers, which may hide the C library's iconv.h.
add_library(millrace_libraries STATIC
  libraries/iconv_transcoder.cc libraries/re2_regex.cc libraries/system_zones.cc)
target_link_libraries(millrace_libraries PUBLIC millrace_core
  PRIVATE millrace_native_base re2 millrace_warnings)

millrace_native_library(millrace_flow flow)
target_link_libraries(millrace_flow PUBLIC millrace_native_base)

millrace_native_library(millrace_engine engine)
target_link_libraries(millrace_engine PUBLIC millrace_flow millrace_libraries)

millrace_native_library(millrace_io net sinks sources)
target_compile_definitions(millrace_io PUBLIC MILLRACE_VERSION="${PROJECT_VERSION}")
target_link_libraries(millrace_io PUBLIC millrace_core millrace_flow
  PRIVATE Boost::url OpenSSL::SSL ZLIB::ZLIB ${CMAKE_DL_LIBS})
# It is loaded on first use, and not linked.
target_compile_definitions(millrace_io PRIVATE MILLRACE_KAFKA_LIBRARY="${KAFKA_LIBRARY}")

millrace_native_library(millrace_client client)
target_link_libraries(millrace_client PUBLIC millrace_io)

millrace_native_library(millrace_server cluster journal server)
target_link_libraries(millrace_server PUBLIC millrace_io PRIVATE OpenSSL::Crypto SQLite3::SQLite3)

if(MILLRACE_FUZZ)
  target_compile_options(millrace_server PRIVATE -fsanitize=fuzzer-no-link)
endif()

# Rows are worked on in the core. These only move them, and would take twice as long to compile.
# The builds with sanitizers have no type.
foreach(target millrace_native_base millrace_engine millrace_io millrace_client millrace_server)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1> $<$<CONFIG:None>:-O0>)
endforeach()
# These are the exception, and see each of a broker's messages.
set_source_files_properties(net/nats/nats_packet.cc sources/brokers/jetstream_reader.cc
  PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

millrace_native_library(millrace_cli cli)
target_link_libraries(millrace_cli PUBLIC millrace_client)
target_compile_options(millrace_cli PRIVATE $<$<CONFIG:None>:-O0>)

foreach(target millrace_io millrace_server millrace_cli)
  millrace_precompile(${target} boost/asio.hpp filesystem)
endforeach()

include("${PROJECT_SOURCE_DIR}/cmake/page.cmake")
millrace_embed_page("${CMAKE_CURRENT_BINARY_DIR}/page_files.cc")

add_executable(millrace main.cc flags.cc "${CMAKE_CURRENT_BINARY_DIR}/page_files.cc")
target_link_libraries(millrace PRIVATE CLI11::CLI11 millrace_cli millrace_libraries millrace_server millrace_warnings)
target_sources(millrace PRIVATE $<$<CONFIG:Release>:libraries/large_pages.cc>)
if(MILLRACE_PROGRAM_DIR)
  set_target_properties(millrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${MILLRACE_PROGRAM_DIR}")
endif()

include("${PROJECT_SOURCE_DIR}/cmake/install.cmake")
