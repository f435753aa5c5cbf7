# libpaso: the loader that programs link, and the engine in Go that it loads.

file(GLOB engine_sources CONFIGURE_DEPENDS libpaso/*.go)
if(engine_sources)
# libpaso/process.go says why stacks must not shrink.
paso_go_build(libpaso-engine.so ./bindings/libpaso
  ENV CGO_ENABLED=1 "CC='${CMAKE_C_COMPILER}'"
  FLAGS -buildmode=c-shared -ldflags=-X=runtime.godebugDefault=gcshrinkstackoff=1)
install(PROGRAMS "${PROJECT_BINARY_DIR}/go/libpaso-engine.so" DESTINATION "${CMAKE_INSTALL_LIBDIR}")
endif()

file(GLOB loader_sources CONFIGURE_DEPENDS libpaso/loader/*.c)
if(loader_sources)
paso_library(paso EXPORTS libpaso.map DESTINATION "${CMAKE_INSTALL_LIBDIR}" SOURCES ${loader_sources})
set_target_properties(paso PROPERTIES SOVERSION 0)
target_include_directories(paso PUBLIC libpaso)
target_link_libraries(paso PRIVATE Threads::Threads ${CMAKE_DL_LIBS} m)
# Threads and forked children call back into it, so dlclose must leave it.
target_link_options(paso PRIVATE LINKER:-z,nodelete)
else()
add_library(paso INTERFACE)
target_include_directories(paso INTERFACE libpaso)
endif()

file(GLOB public_headers CONFIGURE_DEPENDS libpaso/paso*.h)
install(FILES ${public_headers} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")

file(RELATIVE_PATH PASO_LIB_TO_INCLUDE "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/paso.pc.in paso.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/paso.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
