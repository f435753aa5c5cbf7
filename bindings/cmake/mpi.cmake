# Chooses the MPI. If there is one, it sets PASO_HAVE_MPI, PASO_MPI_INCLUDE_DIRS,
# PASO_MPI_LIBRARIES and PASO_MPI_LIBRARY_DIRS.
#
# The flags of MPI's compiler wrappers are left out. They put MPI's folder first on the
# search path, and ADIOS2's own libraries may lie there too.

set(MPI_HOME "" CACHE PATH "The folder in which the MPI to build for is installed")

set(PASO_HAVE_MPI FALSE)
if(MPI_HOME AND EXISTS "${MPI_HOME}/include/mpi.h")
  foreach(folder lib lib64 lib/release)
    if(EXISTS "${MPI_HOME}/${folder}/libmpi.so")
      set(PASO_HAVE_MPI TRUE)
      set(PASO_MPI_INCLUDE_DIRS "${MPI_HOME}/include")
      set(PASO_MPI_LIBRARIES "${MPI_HOME}/${folder}/libmpi.so")
      break()
    endif()
  endforeach()
endif()

if(NOT PASO_HAVE_MPI)
  if(MPI_HOME)
    # Left to itself, FindMPI would fall back on whichever MPI is on PATH.
    find_program(MPI_C_COMPILER mpicc PATHS "${MPI_HOME}/bin" NO_DEFAULT_PATH)
    if(NOT MPI_C_COMPILER)
      message(FATAL_ERROR
        "MPI_HOME is ${MPI_HOME}, but no MPI is installed there: "
        "it has neither bin/mpicc, nor include/mpi.h and lib/libmpi.so.")
    endif()
    find_package(MPI REQUIRED COMPONENTS C)
  else()
    find_package(MPI QUIET COMPONENTS C)
  endif()
  if(MPI_C_FOUND)
    set(PASO_HAVE_MPI TRUE)
    set(PASO_MPI_INCLUDE_DIRS ${MPI_C_INCLUDE_DIRS})
    set(PASO_MPI_LIBRARIES ${MPI_C_LIBRARIES})
  endif()
endif()

set(PASO_MPI_LIBRARY_DIRS "")
foreach(library IN LISTS PASO_MPI_LIBRARIES)
  get_filename_component(folder "${library}" DIRECTORY)
  if(NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND PASO_MPI_LIBRARY_DIRS "${folder}")
  endif()
endforeach()

if(PASO_HAVE_MPI)
  message(STATUS "paso: building for MPI ${PASO_MPI_LIBRARIES}")
else()
  message(STATUS "paso: building without MPI; -DMPI_HOME=... names one")
endif()
