# The drop-in: ADIOS2's interfaces under ADIOS2's own library names. It is a prefix of its
# own, which no loader or compiler searches unless it is told to.

set(PASO_ADIOS2_VERSION 2.12.1)
set(PASO_ADIOS2_SOVERSION 2.12)
set(dropin lib/paso/adios2)
file(RELATIVE_PATH dropin_to_libpaso "${CMAKE_INSTALL_PREFIX}/${dropin}/lib" "${CMAKE_INSTALL_FULL_LIBDIR}")

function(dropin_library name exports)
  paso_library(${name} EXPORTS ${exports} DESTINATION ${dropin}/lib SOURCES ${ARGN})
  target_include_directories(${name} PRIVATE adios2/include adios2)
  target_link_libraries(${name} PRIVATE paso Threads::Threads)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/${dropin_to_libpaso}")
endfunction()

file(GLOB model_sources CONFIGURE_DEPENDS adios2/model/*.cpp)
dropin_library(paso_adios2 model.map ${model_sources})

foreach(language c cxx)
  file(GLOB serial_sources CONFIGURE_DEPENDS adios2/${language}/*.cpp)
  file(GLOB mpi_sources CONFIGURE_DEPENDS adios2/${language}/mpi*.cpp)
  list(REMOVE_ITEM serial_sources ${mpi_sources})

  set(serial adios2_${language})
  dropin_library(${serial} ${language}.map ${serial_sources})
  target_link_libraries(${serial} PRIVATE paso_adios2)
  set_target_properties(${serial} PROPERTIES SOVERSION ${PASO_ADIOS2_SOVERSION})

  if(PASO_HAVE_MPI)
    set(parallel adios2_${language}_mpi)
    dropin_library(${parallel} ${language}.map ${mpi_sources})
    # As a system folder, MPI's comes after ours, so ADIOS2's headers in it do no harm.
    target_include_directories(${parallel} SYSTEM PRIVATE ${PASO_MPI_INCLUDE_DIRS})
    target_compile_definitions(${parallel} PRIVATE ADIOS2_USE_MPI MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
    target_link_libraries(${parallel} PRIVATE ${serial} paso_adios2 ${PASO_MPI_LIBRARIES})
    set_target_properties(${parallel} PROPERTIES SOVERSION ${PASO_ADIOS2_SOVERSION})
    set_property(TARGET ${parallel} APPEND PROPERTY INSTALL_RPATH ${PASO_MPI_LIBRARY_DIRS})
  endif()
endforeach()

set(config_header adios2/common/ADIOSConfig.h)
install(DIRECTORY adios2/include DESTINATION ${dropin} PATTERN ADIOSConfig.h EXCLUDE)

# Only the installed header says whether there is MPI, so a change of MPI recompiles little.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS adios2/include/${config_header})
file(READ adios2/include/${config_header} config)
if(NOT PASO_HAVE_MPI)
  string(REPLACE "#define ADIOS2_HAVE_MPI\n" "" config "${config}")
endif()
file(WRITE "${PROJECT_BINARY_DIR}/include/${config_header}" "${config}")

# ADIOS2 also has its C++ headers under their older folder name, cxx11.
set(cxx_folder "${PROJECT_SOURCE_DIR}/adios2/include/adios2/cxx")
file(GLOB_RECURSE cxx_headers CONFIGURE_DEPENDS RELATIVE "${cxx_folder}" "${cxx_folder}/*.h")
foreach(header IN LISTS cxx_headers)
  file(WRITE "${PROJECT_BINARY_DIR}/include/adios2/cxx11/${header}" "#include <adios2/cxx/${header}>\n")
endforeach()
install(DIRECTORY "${PROJECT_BINARY_DIR}/include" DESTINATION ${dropin})
