// What ADIOS2's Fortran library imports besides the declared functions. See also mpi.cpp and attribute_handle.h.

#include "start.h"

extern "C" adios2_adios *adios2_init_config_glue_serial(const char *config_file, const char *host_language) {
    return capi::pointerFrom("adios2_init", [&] { return capi::start(config_file, nullptr, host_language); });
}

// The library imports this if its ADIOS2 was built with derived variables, and would not load without it.
extern "C" adios2_derived_variable *adios2_define_derived_variable(adios2_io *, const char *, const char *, int) {
    return capi::pointerFrom(__func__,
                             []() -> adios2_derived_variable * { paso::model::throwUnsupported("derived variables"); });
}

namespace adios2::helper {

// It is called while an exception is handled. It is all that the library takes from ADIOS2's core,
// which therefore need not be loaded.
int ExceptionToError(const std::string &function) {
    return capi::reportException(function.c_str());
}

} // namespace adios2::helper
