# Run with `cmake -DOUTPUT=FILE.c -P`: writes the page's markup, style and script as C arrays.
#
# A page in one file cannot import, so the modules are joined into one, in the order in which a
# browser would run them. A top-level name must therefore be unique across them.

cmake_minimum_required(VERSION 3.16)
set(folder ${CMAKE_CURRENT_LIST_DIR})

# Appends a module to `script`, after those that it imports.
function(add_module name)
  list(APPEND added ${name})
  file(READ ${folder}/scripts/${name} text)
  string(REGEX MATCHALL "from \"\\./[^\"]+" imports "${text}")
  list(TRANSFORM imports REPLACE "^.*/" "")
  foreach(import IN LISTS imports)
    if(NOT import IN_LIST added)
      add_module(${import})
    endif()
  endforeach()
  string(REGEX REPLACE "\nimport [^;]*;" "" text "\n${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  set(script "${script}${text}" PARENT_SCOPE)
  set(added ${added} PARENT_SCOPE)
endfunction()

function(append_bytes name hex)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  file(APPEND ${OUTPUT}.new
    "static const unsigned char ${name}_bytes[] = {${bytes}};\n"
    "const Span ${name} = {(const char *)${name}_bytes, sizeof ${name}_bytes};\n")
endfunction()

function(append_span name text)
  file(WRITE ${OUTPUT}.${name} "${text}")
  file(READ ${OUTPUT}.${name} hex HEX)
  append_bytes(${name} ${hex})
endfunction()

# Of a span that has been appended.
function(append_digest name)
  file(SHA256 ${OUTPUT}.${name} hex)
  append_bytes(${name}_sha256 ${hex})
endfunction()

file(READ ${folder}/index.html markup)
add_module(main.js)

file(READ ${folder}/styles/base.css style)
file(GLOB sheets ${folder}/styles/*.css)
list(REMOVE_ITEM sheets ${folder}/styles/base.css)
foreach(sheet IN LISTS sheets)
  file(READ ${sheet} text)
  string(APPEND style "\n${text}")
endforeach()

file(WRITE ${OUTPUT}.new "#include \"report/html/page_assets.h\"\n")
append_span(page_markup "${markup}")
append_span(page_style "${style}")
append_span(page_script "${script}")
append_digest(page_style)
append_digest(page_script)
file(RENAME ${OUTPUT}.new ${OUTPUT})
