# Half of a sanitizer build goes on starting the compiler and reading the same headers, so the files
# of a library are compiled as one. The ordinary build still compiles each alone.

# The functions, variables, macros and enum constants that a file declares at its top level. Types
# need no care, since scripts/structure.py lets no two files define the same one.
function(ofcap_declared_names file start result)
  file(READ ${file} text)
  string(REGEX REPLACE "//[^\n]*|__attribute__\\(\\([^\n]*\\)\\)|G_GNUC_[A-Z_]+\\([^)]*\\)" ""
         text "${text}")
  string(REGEX MATCHALL "\n(${start}[^=(;[{#]+|} [a-z_]+|#define [A-Za-z0-9_]+)" names "${text}")
  list(TRANSFORM names REPLACE "^.*[^A-Za-z0-9_]([A-Za-z0-9_]+)[ \n]*$" "\\1")
  list(REMOVE_ITEM names struct enum)
  string(REGEX MATCHALL "enum[A-Za-z ]*{[^}]*}" enums "${text}")
  string(REGEX MATCHALL "[A-Z][A-Z0-9]*[A-Z_][A-Z0-9_]*" constants "${enums}")
  set(${result} ${names} ${constants} PARENT_SCOPE)
endfunction()

if(OFCAP_SANITIZE)
  file(GLOB_RECURSE headers ${PROJECT_SOURCE_DIR}/src/*.h)
  foreach(header ${headers})
    ofcap_declared_names(${header} "[A-Za-z]" names)
    foreach(name ${names})
      set(taken_${name} ON)
    endforeach()
  endforeach()
endif()

# A file is left to be compiled alone if a header or an earlier file has one of its private names.
function(ofcap_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    ofcap_declared_names(${source} static names)
    foreach(name ${names})
      if(taken_${name})
        set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
      endif()
    endforeach()
    foreach(name ${names})
      set(taken_${name} ON)
    endforeach()
  endforeach()
endfunction()
