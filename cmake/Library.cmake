find_package(PkgConfig REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/Unity.cmake)

# ofcap_package(NAME MODULE...) makes the pkg-config modules available as PkgConfig::NAME.
macro(ofcap_package name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${ARGN})
endmacro()

# Optimising doubles the time of a sanitizer build, and tests spend almost none of theirs in its
# code, but for these libraries, which go through bodies byte by byte.
set(OFCAP_BUSY_LIBRARIES ofcap_base ofcap_json ofcap_time ofcap_values ofcap_redact ofcap_corpus)

function(ofcap_speed_up_compiling target)
  set(header_owner ofcap_base)
  if(OFCAP_SANITIZE AND NOT OFCAP_SANITIZE MATCHES fuzzer
     AND NOT target IN_LIST OFCAP_BUSY_LIBRARIES)
    target_compile_options(${target} PRIVATE -O0)
    set(header_owner ofcap_message)
  endif()
  # Most of a small file's time goes on GLib's header. clang-tidy does without the precompiled one,
  # and so notices a missing #include. So does ccache, which would otherwise keep nothing.
  if(CMAKE_C_COMPILER_LAUNCHER)
    return()
  endif()
  if(OFCAP_SANITIZE AND NOT OFCAP_SANITIZE MATCHES fuzzer)
    ofcap_compile_as_one(${target})
  endif()
  if(target STREQUAL header_owner)
    target_precompile_headers(${target} PRIVATE <glib.h> <stdlib.h>)
  else()
    target_precompile_headers(${target} REUSE_FROM ${header_owner})
  endif()
endfunction()

# ofcap_library(core/base USES...) builds src/core/base as ofcap_base, which may use only USES.
function(ofcap_library path)
  get_filename_component(folder ${path} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${path}/*.c)
  add_library(ofcap_${folder} STATIC ${sources})
  target_link_libraries(ofcap_${folder} PUBLIC ${ARGN})
  ofcap_speed_up_compiling(ofcap_${folder})
  if(OFCAP_STRICT)
    # A program of all its objects fails to link if one of them reaches outside USES.
    set(empty_main ${CMAKE_CURRENT_BINARY_DIR}/${folder}_alone.c)
    file(GENERATE OUTPUT ${empty_main} CONTENT "int main(void) { return 0; }\n")
    add_executable(${folder}_alone ${empty_main} $<TARGET_OBJECTS:ofcap_${folder}>)
    target_link_libraries(${folder}_alone ${ARGN})
  endif()
endfunction()
