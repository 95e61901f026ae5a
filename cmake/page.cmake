set(MILLRACE_PAGE_DIR "${PROJECT_SOURCE_DIR}/build/page" CACHE PATH
  "The built page, which the program carries. Without it, the server has no page")

# Writes a source file that defines PageFiles(). The assembler reads the files themselves.
function(millrace_embed_page source)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${MILLRACE_PAGE_DIR}" "${MILLRACE_PAGE_DIR}/*")
  list(FILTER names INCLUDE REGEX "\\.(html|css|js|wasm)$")
  set(blobs "")
  set(entries "")
  foreach(name IN LISTS names)
    set(path "${MILLRACE_PAGE_DIR}/${name}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
    # The hash makes a changed file a changed source, which is all that a compiler's cache sees.
    file(SHA1 "${path}" hash)
    file(SIZE "${path}" size)
    string(MAKE_C_IDENTIFIER "page_${name}" symbol)
    string(APPEND blobs
      "extern const char ${symbol}[] asm(\"${symbol}\");\n"
      "asm(\".data\\n${symbol}: .incbin \\\"${path}\\\"\\n.text\");\n")
    string(APPEND entries "    {\"${name}\", \"${hash}\", {${symbol}, ${size}}},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "native/server/http/page.h"

@blobs@
std::vector<millrace::PageFile> millrace::PageFiles() {
  return {
@entries@  };
}
]])
endfunction()
