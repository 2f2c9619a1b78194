cmake_minimum_required(VERSION 3.16)
project(ofcap VERSION 0.1.0 LANGUAGES C)
# Of this version. The man pages and the package give it, so they are the same whenever they are built.
set(OFCAP_DATE 2026-12-30)

option(OFCAP_STRICT "Warnings are errors, and each library must link alone" OFF)
option(OFCAP_TESTS "Build the cmocka tests" OFF)
set(OFCAP_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")
option(OFCAP_TRAP "UBSan gives the place of a fault but no description" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
# Without NDEBUG: invariants are asserted in release builds too.
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
# The oldest GLib that is supported: a newer one then warns of nothing that it has since replaced.
add_compile_definitions(GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72)
include_directories(src)

if(OFCAP_SANITIZE)
  add_compile_options(-fsanitize=${OFCAP_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -O1 -g1)
  add_link_options(-fsanitize=${OFCAP_SANITIZE})
  if(OFCAP_SANITIZE MATCHES address)
    add_compile_definitions(OFCAP_CHECKS_ADDRESSES)
  endif()
else()
  include(cmake/Hardening.cmake)
  include(cmake/Ccache.cmake)
endif()
# Tuned for no processor in particular, GCC zeroes a small struct with a string instruction, which is
# slow to start on all of them. This chooses no instruction that an older one lacks.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64
   AND NOT CMAKE_C_FLAGS MATCHES "-m(tune|arch)=")
  add_compile_options(-mtune=skylake)
endif()
# The descriptions are megabytes of globals, which each process registers and then scans for leaks.
if(OFCAP_TRAP)
  add_compile_options(-fsanitize-undefined-trap-on-error)
  add_link_options(-fsanitize-undefined-trap-on-error)
endif()

# These builds link dozens of programs, and gold takes a third of the time.
find_program(GOLD ld.gold)
if(GOLD AND CMAKE_C_COMPILER_ID STREQUAL GNU AND (OFCAP_STRICT OR OFCAP_SANITIZE))
  add_link_options(-fuse-ld=gold)
endif()

# Small functions in other files then inline, which takes several percent off `extract`. The strict
# build checks its object files, so it needs real ones.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT OFCAP_STRICT AND NOT OFCAP_SANITIZE)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION)
endif()

find_package(PkgConfig REQUIRED)
add_subdirectory(src)
if(OFCAP_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
