# The library through which `paso run` redirects a program to the drop-in.

file(GLOB run_sources CONFIGURE_DEPENDS run/*.c)
# It is loaded into every process under `paso run`, and a sanitizer's runtime cannot be.
paso_library(paso_run UNSANITIZED EXPORTS audit.map DESTINATION ${dropin}/lib SOURCES ${run_sources})
target_compile_definitions(paso_run PRIVATE
  PASO_ADIOS2_RELEASE="${PASO_ADIOS2_SOVERSION}" PASO_MPI="$<JOIN:${PASO_MPI_LIBRARIES}, >")
target_link_libraries(paso_run PRIVATE ${CMAKE_DL_LIBS})
