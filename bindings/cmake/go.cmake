# The parts that are written in Go.

find_program(PASO_GO go HINTS ENV GOROOT PATHS /usr/local/go PATH_SUFFIXES bin DOC "The go command")
if(NOT PASO_GO)
  message(FATAL_ERROR
    "paso is written in Go, and the go command was not found. Install Go 1.26 or later, "
    "and put it on PATH or name it with -DPASO_GO=/path/to/go.")
endif()

# paso_go_build(FILE PACKAGE ENV VARIABLE=VALUE... [FLAGS FLAG...]) builds a package as FILE
# in the build folder. It runs in every build, since only Go knows which sources matter.
function(paso_go_build file package)
  cmake_parse_arguments(PARSE_ARGV 2 go "" "" "ENV;FLAGS")
  # Asking git for the revision fails in a checkout that belongs to another user.
  add_custom_target(go-${file} ALL
    COMMAND "${CMAKE_COMMAND}" -E env GOWORK=off ${go_ENV}
      "${PASO_GO}" build -trimpath -buildvcs=false ${go_FLAGS} -o "${PROJECT_BINARY_DIR}/go/${file}" ${package}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}/.."
    COMMENT "Building ${file} with Go"
    VERBATIM)
endfunction()

foreach(command paso bpls)
  paso_go_build(${command} ./cmd/${command} ENV CGO_ENABLED=0)
  install(PROGRAMS "${PROJECT_BINARY_DIR}/go/${command}" DESTINATION bin)
endforeach()
