include(${PROJECT_SOURCE_DIR}/cmake/Library.cmake)

add_compile_options(-Wall -Wextra -Wconversion)
if(OFCAP_STRICT)
  add_compile_options(-Werror)
endif()

find_package(Threads REQUIRED)
ofcap_package(GLIB glib-2.0)
ofcap_package(XXHASH libxxhash)
ofcap_package(UV libuv)
ofcap_package(OPENSSL openssl>=3)
ofcap_package(CODINGS zlib libbrotlidec libbrotlienc libzstd)
ofcap_package(INIH inih)
ofcap_package(PCAP libpcap)
ofcap_package(GUMBO gumbo)
ofcap_package(DOCUMENTS expat libarchive)

ofcap_library(core/base PkgConfig::GLIB PkgConfig::XXHASH Threads::Threads m)
ofcap_library(core/json ofcap_base)
ofcap_library(core/message ofcap_base)

ofcap_library(wire/net ofcap_base PkgConfig::UV PkgConfig::OPENSSL)
ofcap_library(wire/capture ofcap_base)
# The live path links no parser.
ofcap_library(wire/tee ofcap_net ofcap_capture)

ofcap_library(decode/http1 ofcap_message)
ofcap_library(decode/values ofcap_json ofcap_message PkgConfig::CODINGS PkgConfig::GUMBO)
ofcap_library(decode/time ofcap_base)
ofcap_library(decode/document ofcap_values ofcap_time PkgConfig::DOCUMENTS)

ofcap_library(model/endpoint ofcap_message)
ofcap_library(model/flow ofcap_document ofcap_endpoint)
ofcap_library(model/rules ofcap_endpoint PkgConfig::INIH)
ofcap_library(model/operation ofcap_flow ofcap_rules ofcap_values)

ofcap_library(sanitise/redact ofcap_flow ofcap_rules)
ofcap_library(sanitise/corpus ofcap_json ofcap_message)
ofcap_library(sanitise/source ofcap_capture ofcap_http1 ofcap_redact ofcap_corpus)
ofcap_library(sanitise/audit ofcap_source ofcap_operation)

ofcap_library(analyse/diff ofcap_flow)
ofcap_library(analyse/baseline ofcap_diff ofcap_rules)
ofcap_library(analyse/compare ofcap_baseline)
ofcap_library(analyse/schema ofcap_diff ofcap_operation)

ofcap_library(drive/hosts ofcap_rules ofcap_net)
ofcap_library(drive/signing ofcap_values ofcap_endpoint)
ofcap_library(drive/player ofcap_source ofcap_operation ofcap_compare ofcap_hosts ofcap_signing)
ofcap_library(drive/check ofcap_player)

ofcap_library(formats/common ofcap_source)
ofcap_library(formats/pcap ofcap_common PkgConfig::PCAP)
ofcap_library(formats/har ofcap_common)
ofcap_library(formats/curl ofcap_common ofcap_flow)
ofcap_library(formats/openapi ofcap_schema)
ofcap_library(formats/import ofcap_pcap ofcap_har)

ofcap_library(report ofcap_schema ofcap_compare ofcap_source)
include(report/html/page/Embed.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(ofcap ${cli_sources})
target_link_libraries(ofcap ofcap_tee ofcap_audit ofcap_check ofcap_report)
target_link_libraries(ofcap ofcap_import ofcap_curl ofcap_openapi)
target_compile_definitions(ofcap PRIVATE OFCAP_VERSION="${PROJECT_VERSION}")
set_target_properties(ofcap PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
