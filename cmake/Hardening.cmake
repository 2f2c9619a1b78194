# ofcap parses untrusted bytes, so every build for use is hardened as Debian's packages are.
include(CheckSymbolExists)

# CMake's own switch would compile the libraries with -fPIC, which inlines less.
add_compile_options(-fPIE -fstack-protector-strong -Wformat -Werror=format-security)
# All symbols are bound at the start, so a call into a library needs no stub.
add_compile_options(-fno-plt)
add_link_options(-pie LINKER:-z,relro LINKER:-z,now)

# Ubuntu's compiler sets a level of its own when it optimises, and so may CFLAGS.
set(CMAKE_REQUIRED_FLAGS -O2)
check_symbol_exists(_FORTIFY_SOURCE stddef.h ALREADY_FORTIFIED)
unset(CMAKE_REQUIRED_FLAGS)
if(NOT ALREADY_FORTIFIED AND CMAKE_BUILD_TYPE MATCHES Rel)
  add_compile_definitions(_FORTIFY_SOURCE=2)
endif()
