# libpaso: the loader that programs link, and the engine in Go that it loads.

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS libpaso/link.flags)
foreach(library engine loader)
  file(STRINGS libpaso/link.flags line REGEX "^${library} = ")
  string(REPLACE "${library} = " "" ${library}_link_flags "${line}")
endforeach()

string(APPEND engine_link_flags " -extldflags \"'-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports/libpaso.map'\"")
paso_go_build(libpaso-engine.so ./bindings/libpaso
  ENV CGO_ENABLED=1 "CC='${CMAKE_C_COMPILER}'"
  FLAGS -buildmode=c-shared "-ldflags=${engine_link_flags}")
install(PROGRAMS "${PROJECT_BINARY_DIR}/go/libpaso-engine.so" DESTINATION "${CMAKE_INSTALL_LIBDIR}")

file(GLOB loader_sources CONFIGURE_DEPENDS libpaso/loader/*.c)
paso_library(paso EXPORTS libpaso.map DESTINATION "${CMAKE_INSTALL_LIBDIR}" SOURCES ${loader_sources})
set_target_properties(paso PROPERTIES SOVERSION 0)
target_include_directories(paso PUBLIC libpaso)
target_link_libraries(paso PRIVATE "${loader_link_flags}")

install(FILES libpaso/paso.h libpaso/paso_mpi.h DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

file(RELATIVE_PATH PASO_LIB_TO_INCLUDE "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/paso.pc.in paso.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/paso.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
