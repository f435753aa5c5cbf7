// What every function of the C interface does on the way in and out: it checks pointers and handles,
// and turns an exception into a message and a code.
#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

#include "adios2_c.h"
#include "model/model.h"

namespace capi {

namespace model = paso::model;

inline adios2_error reportFailure(const char *function, const char *message, adios2_error code) noexcept {
    try {
        model::warn(std::string(function) + ": " + message);
    } catch (const std::bad_alloc &) {
        // The code alone must do.
    }
    return code;
}

// Prints the exception that is being handled, and returns its code.
inline adios2_error reportException(const char *function) noexcept {
    try {
        throw;
    } catch (const std::invalid_argument &error) {
        return reportFailure(function, error.what(), adios2_error_invalid_argument);
    } catch (const std::system_error &error) {
        return reportFailure(function, error.what(), adios2_error_system_error);
    } catch (const std::runtime_error &error) {
        return reportFailure(function, error.what(), adios2_error_runtime_error);
    } catch (const std::exception &error) {
        return reportFailure(function, error.what(), adios2_error_exception);
    } catch (...) {
        return reportFailure(function, "an unknown exception", adios2_error_exception);
    }
}

// Runs the body of a function that returns a code.
template <class Body>
adios2_error codeOf(const char *function, Body body) noexcept {
    try {
        body();
        return adios2_error_none;
    } catch (...) {
        return reportException(function);
    }
}

// Runs the body of a function that returns a pointer, which is null after a failure.
template <class Body>
auto pointerFrom(const char *function, Body body) noexcept -> decltype(body()) {
    try {
        return body();
    } catch (...) {
        reportException(function);
        return nullptr;
    }
}

// Returns an argument that must not be null.
template <class T>
T *required(T *pointer, const char *parameter) {
    if (pointer == nullptr) {
        throw std::invalid_argument(std::string(parameter) + " is a null pointer");
    }
    return pointer;
}

// objectOf throws for a handle that is null, stale or of another kind.

constexpr const char *badHandle = "bad handle";

inline model::Adios &objectOf(const adios2_adios *handle) {
    return model::resolve<model::Adios>(handle, badHandle);
}

inline model::IO &objectOf(const adios2_io *handle) {
    return model::resolve<model::IO>(handle, badHandle);
}

inline model::Engine &objectOf(const adios2_engine *handle) {
    return model::resolve<model::Engine>(handle, badHandle);
}

inline model::Variable &objectOf(const adios2_variable *handle) {
    return model::resolve<model::Variable>(handle, badHandle);
}

inline model::Operator &objectOf(const adios2_operator *handle) {
    return model::resolve<model::Operator>(handle, badHandle);
}

// Returns null for null, and for a struct, which C has no way to describe.
inline adios2_variable *variableHandle(const model::Variable *variable) noexcept {
    const bool usable = variable != nullptr && variable->type() != model::DataType::Struct;
    return usable ? model::handleOf<adios2_variable>(variable) : nullptr;
}

// The interface gives text as a length and, if there is room, the characters with no NUL.
inline void giveText(const std::string &text, char *characters, size_t *length) {
    *required(length, "the place for the length") = text.size();
    if (characters != nullptr) {
        text.copy(characters, text.size());
    }
}

} // namespace capi
