find_package(PkgConfig REQUIRED)

# ofcap_package(NAME MODULE...) makes the pkg-config modules available as PkgConfig::NAME.
macro(ofcap_package name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${ARGN})
endmacro()

# ofcap_library(core/base USES...) builds src/core/base as ofcap_base, which may use only USES.
function(ofcap_library path)
  get_filename_component(folder ${path} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${path}/*.c)
  add_library(ofcap_${folder} STATIC ${sources})
  target_link_libraries(ofcap_${folder} PUBLIC ${ARGN})
  # Most of a small file's time goes on GLib's header. A strict build does without, so that it
  # notices a missing #include, and its commands suit clang-tidy.
  if(NOT OFCAP_STRICT AND folder STREQUAL base)
    target_precompile_headers(ofcap_base PRIVATE <glib.h> <stdlib.h>)
  elseif(NOT OFCAP_STRICT)
    target_precompile_headers(ofcap_${folder} REUSE_FROM ofcap_base)
  else()
    # A program of all its objects fails to link if one of them reaches outside USES.
    set(empty_main ${CMAKE_CURRENT_BINARY_DIR}/${folder}_alone.c)
    file(GENERATE OUTPUT ${empty_main} CONTENT "int main(void) { return 0; }\n")
    add_executable(${folder}_alone ${empty_main} $<TARGET_OBJECTS:ofcap_${folder}>)
    target_link_libraries(${folder}_alone ${ARGN})
  endif()
endfunction()
