# Fortran programs use ADIOS2's own Fortran library and modules, on top of paso's C interface.
# ADIOS2_FORTRAN_ROOT names that ADIOS2, unless CMake finds it on its usual paths.

find_library(ADIOS2_FORTRAN_LIBRARY libadios2_fortran.so.${_paso_release}
  HINTS "${ADIOS2_FORTRAN_ROOT}" ENV ADIOS2_FORTRAN_ROOT "${MPI_HOME}" PATH_SUFFIXES lib lib64)
get_filename_component(_paso_fortran_folder "${ADIOS2_FORTRAN_LIBRARY}" DIRECTORY)
find_path(ADIOS2_FORTRAN_MODULES adios2.mod
  HINTS "${_paso_fortran_folder}/.." "${_paso_fortran_folder}/../.." PATH_SUFFIXES include/adios2/fortran)
if(NOT ADIOS2_FORTRAN_LIBRARY OR NOT ADIOS2_FORTRAN_MODULES)
  set(_paso_why_not_Fortran
    "paso uses the Fortran library of ADIOS2 ${_paso_release}, so set ADIOS2_FORTRAN_ROOT to where that is installed")
  return()
endif()

set(ADIOS2_HAVE_Fortran TRUE)
set(${_paso_package}_Fortran_FOUND TRUE)

# The program must name paso's C library itself, though it calls nothing in it. Otherwise the loader takes
# the one beside the Fortran library. That comes first even so, to bring in the libstdc++ that it needs.
function(_paso_import_fortran suffix)
  set(library "${_paso_fortran_folder}/libadios2_fortran${suffix}.so.${_paso_release}")
  if(TARGET adios2::fortran${suffix} OR NOT EXISTS "${library}")
    return()
  endif()
  add_library(adios2::fortran${suffix} SHARED IMPORTED)
  set_target_properties(adios2::fortran${suffix} PROPERTIES
    IMPORTED_LOCATION "${library}"
    INTERFACE_INCLUDE_DIRECTORIES "${ADIOS2_FORTRAN_MODULES}"
    INTERFACE_LINK_LIBRARIES "${ARGN}")
  set_property(TARGET adios2::fortran${suffix} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
    "-Wl,--push-state,--no-as-needed,\"${_paso_root}/lib/libadios2_c${suffix}.so\",--pop-state")
  if(suffix)
    set_property(TARGET adios2::fortran${suffix} PROPERTY INTERFACE_COMPILE_DEFINITIONS ADIOS2_USE_MPI)
  endif()
  _paso_add_to_group(adios2_f fortran${suffix})
endfunction()

_paso_import_fortran("")
if(ADIOS2_HAVE_MPI)
  _paso_import_fortran(_mpi adios2::fortran "$<TARGET_NAME_IF_EXISTS:MPI::MPI_Fortran>")
endif()
