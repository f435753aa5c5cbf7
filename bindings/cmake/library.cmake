# What all the C and C++ libraries have in common.

# paso_library(NAME EXPORTS FILE DESTINATION FOLDER SOURCES FILE...) builds and installs
# libNAME.so. It exports only what the version script FILE, in exports/, lists.
function(paso_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" "EXPORTS;DESTINATION" "SOURCES")
  set(script "${PROJECT_SOURCE_DIR}/cmake/exports/${library_EXPORTS}")
  add_library(${name} SHARED ${library_SOURCES})
  # DT_RPATH, unlike DT_RUNPATH, comes before LD_LIBRARY_PATH, so these libraries always find
  # each other. It also leaves the program's own DT_RPATH in force, and with it its libstdc++.
  target_link_options(${name} PRIVATE
    "-Wl,--version-script=${script}" LINKER:--disable-new-dtags LINKER:-Bsymbolic-functions)
  set_target_properties(${name} PROPERTIES LINK_DEPENDS "${script}")
  install(TARGETS ${name} LIBRARY DESTINATION "${library_DESTINATION}")
endfunction()
