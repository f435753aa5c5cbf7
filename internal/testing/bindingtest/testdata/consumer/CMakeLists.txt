# An application's build, which knows nothing of paso.
cmake_minimum_required(VERSION 3.12)
project(consumer C CXX ${MORE_LANGUAGES})
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

find_package(ADIOS2 2.7.1 REQUIRED COMPONENTS ${COMPONENTS})
find_package(adios2 REQUIRED HINTS "${ADIOS2_DIR}")

add_executable(c ../write.c)
target_link_libraries(c adios2::c)
add_executable(cxx ../write.cpp)
target_link_libraries(cxx adios2::cxx11)
add_executable(all_of_it ../write.c)
target_link_libraries(all_of_it ${ADIOS2_LIBRARIES})

if(ADIOS2_HAVE_MPI)
  # MPI comes first, and its folders hold another ADIOS2.
  add_executable(cxx_mpi ../write.cpp)
  target_link_libraries(cxx_mpi MPI::MPI_CXX adios2::cxx11_mpi)
  target_compile_definitions(cxx_mpi PRIVATE EXPECT_PASO_HEADERS)
endif()

if(ADIOS2_HAVE_Fortran)
  add_executable(fortran ../write.F90)
  target_link_libraries(fortran adios2::fortran)
endif()
