# How other builds find the drop-in: find_package(ADIOS2), and adios2-config.

include(CMakePackageConfigHelpers)

set(package "${PROJECT_BINARY_DIR}/package")
configure_file(cmake/package/adios2-config.cmake.in "${package}/adios2-config.cmake" @ONLY)
write_basic_package_version_file("${package}/adios2-config-version.cmake"
  VERSION ${PASO_ADIOS2_VERSION} COMPATIBILITY AnyNewerVersion)
install(FILES "${package}/adios2-config.cmake" "${package}/adios2-config-version.cmake" cmake/package/fortran.cmake
  DESTINATION ${dropin}/lib/cmake/adios2)

configure_file(cmake/package/adios2-config.in "${package}/adios2-config" @ONLY)
install(PROGRAMS "${package}/adios2-config" DESTINATION ${dropin}/bin)
