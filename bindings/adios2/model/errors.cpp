#include "errors.h"

#include <cctype>
#include <cstdio>
#include <ios>
#include <stdexcept>
#include <system_error>

#include "library.h"

namespace paso::model {

void throwUnsupported(const std::string &feature) {
    throw std::invalid_argument("paso does not support " + feature);
}

void refuse(const std::string &variable, const std::string &problem) {
    throw std::invalid_argument("variable \"" + variable + "\": " + problem);
}

void throwFailure(paso_status status) {
    switch (status) {
    case PASO_INVALID:
    case PASO_NOT_FOUND:
    case PASO_OUT_OF_RANGE:
    case PASO_UNSUPPORTED:
        throw std::invalid_argument(paso_error());
    case PASO_LOCKED:
        throw std::ios_base::failure(paso_error());
    default:
        break;
    }
    if (paso_error_number() != 0) {
        throw std::ios_base::failure(paso_error(), std::error_code(paso_error_number(), std::generic_category()));
    }
    throw std::runtime_error(paso_error());
}

std::string redacted(const std::string &name) {
    // An engine that makes no file need not load libpaso's for this.
    if (name.find(':') == std::string::npos) {
        return name;
    }
    char *shown = nullptr;
    check(paso_redact(name.c_str(), &shown));
    return Allocated<char>(shown).get();
}

void warn(const std::string &message) noexcept {
    try {
        // Names come from files too, and must not give orders to a terminal.
        std::string line = "paso: ";
        for (const unsigned char character : message) {
            const bool isControl = std::iscntrl(character) && character != '\n';
            line += isControl ? '?' : static_cast<char>(character);
        }
        std::fprintf(stderr, "%s\n", line.c_str());
    } catch (const std::bad_alloc &) {
        std::fputs("paso: out of memory\n", stderr);
    }
}

} // namespace paso::model
