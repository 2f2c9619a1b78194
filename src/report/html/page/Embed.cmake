# Builds the page's files into ofcap_report, as the spans that page_assets.h declares.
file(GLOB page_styles CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/styles/*.css)
file(GLOB page_scripts CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/scripts/*.js)
set(page_assets ${CMAKE_CURRENT_BINARY_DIR}/page_assets.c)

add_custom_command(
  OUTPUT ${page_assets}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${page_assets} -P ${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake ${CMAKE_CURRENT_LIST_DIR}/index.html
          ${page_styles} ${page_scripts}
  VERBATIM)
target_sources(ofcap_report PRIVATE ${page_assets})
