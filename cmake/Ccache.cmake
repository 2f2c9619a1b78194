# With ccache, another branch or another clone compiles only the files that differ. BASEDIR keeps the
# clone's path out of the key, and DEPEND spares a miss a separate run of the preprocessor.
find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_C_COMPILER_LAUNCHER)
  set(CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_DEPEND=1 ${CCACHE})
endif()
