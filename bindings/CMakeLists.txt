# Builds and installs the commands, libpaso, and the libraries that stand in for ADIOS2's.
# docs/bindings.md has the options.
cmake_minimum_required(VERSION 3.18)
project(paso VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "The bindings need Linux. `go install` builds paso's commands on other systems.")
endif()

option(PASO_WERROR "Treat the compilers' warnings as errors" OFF)
set(PASO_SANITIZE "" CACHE STRING "Sanitizers for the C and C++ code, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
add_compile_options(-Wall -Wextra -fno-semantic-interposition)
if(PASO_WERROR)
  add_compile_options(-Werror)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)

include(cmake/go.cmake)
include(cmake/mpi.cmake)
include(cmake/library.cmake)
include(cmake/libpaso.cmake)
include(cmake/adios2.cmake)
include(cmake/package.cmake)
include(cmake/run.cmake)
