// The exceptions of the model.
#pragma once

#include <string>

#include "paso.h"

namespace paso::model {

// Throws std::invalid_argument for a feature of ADIOS2 that paso lacks, such as "derived variables".
[[noreturn]] void throwUnsupported(const std::string &feature);

// Throws std::invalid_argument for a wrong use of a variable.
[[noreturn]] void refuse(const std::string &variable, const std::string &problem);

// Throws this thread's last failure in libpaso, as the type that ADIOS2 has for such a failure.
[[noreturn]] void throwFailure(paso_status status);

inline void check(paso_status status) {
    if (status != PASO_OK) {
        throwFailure(status);
    }
}

// Returns the name of a dataset as messages show it: a URL is without its credentials.
std::string redacted(const std::string &name);

// Prints a line on the standard error, for what cannot be thrown.
void warn(const std::string &message) noexcept;

} // namespace paso::model
