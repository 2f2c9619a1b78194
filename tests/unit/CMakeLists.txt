ofcap_package(CMOCKA cmocka)

# FOLDER_WHAT_test.c tests src/FOLDER, and links only that library.
file(GLOB sources CONFIGURE_DEPENDS *_test.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX MATCH "^[a-z]+" folder ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} ofcap_${folder} PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
