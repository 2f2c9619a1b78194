ofcap_package(CMOCKA cmocka)
# The libraries do the work, so optimising the tests would only slow the build.
add_compile_options(-O0)

# LIBRARY_WHAT_test.c tests that library of src/, and links only it.
file(GLOB sources CONFIGURE_DEPENDS *_test.c)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX MATCH "^[a-z0-9]+" folder ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} ofcap_${folder} PkgConfig::CMOCKA)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# It writes archives to read.
target_link_libraries(document_tree_test PkgConfig::ARCHIVE)
