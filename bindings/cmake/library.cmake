# What all the C and C++ libraries have in common.

# paso_library(NAME [UNSANITIZED] EXPORTS FILE DESTINATION FOLDER SOURCES FILE...)
# builds and installs libNAME.so. It exports only what the version script FILE, in exports/, lists.
function(paso_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library UNSANITIZED "EXPORTS;DESTINATION" "SOURCES")
  set(script "${PROJECT_SOURCE_DIR}/cmake/exports/${library_EXPORTS}")
  add_library(${name} SHARED ${library_SOURCES})
  # DT_RPATH, unlike DT_RUNPATH, comes before LD_LIBRARY_PATH, so these libraries always find
  # each other. It also leaves the program's own DT_RPATH in force, and with it its libstdc++.
  target_link_options(${name} PRIVATE
    "-Wl,--version-script=${script}" LINKER:--disable-new-dtags LINKER:-Bsymbolic-functions)
  if(PASO_SANITIZE AND NOT library_UNSANITIZED)
    target_compile_options(${name} PRIVATE
      -fsanitize=${PASO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${name} PRIVATE -fsanitize=${PASO_SANITIZE})
  else()
    # clang leaves its sanitizers' symbols to the program, so only other builds can demand this.
    target_link_options(${name} PRIVATE LINKER:--no-undefined)
  endif()
  set_target_properties(${name} PROPERTIES LINK_DEPENDS "${script}")
  install(TARGETS ${name} LIBRARY DESTINATION "${library_DESTINATION}")
endfunction()
