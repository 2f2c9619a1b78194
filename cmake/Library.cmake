find_package(PkgConfig REQUIRED)

# ofcap_package(NAME MODULE...) makes the pkg-config modules available as PkgConfig::NAME.
macro(ofcap_package name)
  pkg_check_modules(${name} REQUIRED IMPORTED_TARGET GLOBAL ${ARGN})
endmacro()

# ofcap_library(FOLDER USES...) builds src/FOLDER as ofcap_FOLDER, which may use only USES.
function(ofcap_library folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  if(OFCAP_STRICT)
    # A shared library with --no-undefined fails to link if it reaches outside USES.
    add_library(ofcap_${folder} SHARED ${sources})
    target_link_options(ofcap_${folder} PRIVATE LINKER:--no-undefined)
  else()
    add_library(ofcap_${folder} STATIC ${sources})
  endif()
  target_link_libraries(ofcap_${folder} PUBLIC ${ARGN})
endfunction()
