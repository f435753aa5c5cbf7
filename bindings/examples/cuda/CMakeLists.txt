# cmake -S bindings/examples/cuda -B wave -DADIOS2_ROOT=PREFIX/lib/paso/adios2 && cmake --build wave
cmake_minimum_required(VERSION 3.18)
project(wave LANGUAGES CXX CUDA)

find_package(ADIOS2 REQUIRED)
add_executable(wave wave.cu)
target_link_libraries(wave PRIVATE adios2::cxx)
