// An IO's settings, engines and variables. Its attributes are in attribute.cpp, and its lists in lists.cpp.

#include "enums.h"

using namespace capi;
using model::handleOf;

namespace {

model::Dims dimsOf(size_t axes, const size_t *extents) {
    return extents == nullptr ? model::Dims() : model::Dims(extents, extents + axes);
}

} // namespace

adios2_engine *adios2_open(adios2_io *io, const char *name, adios2_mode mode) {
    return pointerFrom(
        __func__, [&] { return handleOf<adios2_engine>(&objectOf(io).open(required(name, "name"), toModel(mode))); });
}

adios2_engine *adios2_open_with_metadata(adios2_io *, const char *, const char *, size_t) {
    return pointerFrom(
        __func__, []() -> adios2_engine * { model::throwUnsupported("opening a dataset from metadata in memory"); });
}

adios2_engine *adios2_get_engine(adios2_io *io, const char *name) {
    return pointerFrom(__func__, [&] {
        const model::Engine *engine = objectOf(io).engine(required(name, "name"));
        if (engine == nullptr) {
            throw std::invalid_argument("the IO has no open engine named \"" + std::string(name) + "\"");
        }
        return handleOf<adios2_engine>(engine);
    });
}

adios2_error adios2_flush_all_engines(adios2_io *io) {
    return codeOf(__func__, [&] { objectOf(io).flushAll(); });
}

adios2_error adios2_in_config_file(adios2_bool *result, const adios2_io *io) {
    return codeOf(__func__, [&] { *required(result, "result") = toC(objectOf(io).inConfigFile()); });
}

adios2_error adios2_set_engine(adios2_io *io, const char *engine_type) {
    return codeOf(__func__, [&] { objectOf(io).setEngine(required(engine_type, "engine_type")); });
}

adios2_error adios2_engine_type(char *engine_type, size_t *size, const adios2_io *io) {
    return codeOf(__func__, [&] { giveText(objectOf(io).engineType(), engine_type, size); });
}

adios2_error adios2_set_parameter(adios2_io *io, const char *key, const char *value) {
    return codeOf(__func__, [&] { objectOf(io).setParameter(required(key, "key"), required(value, "value")); });
}

adios2_error adios2_set_parameters(adios2_io *io, const char *parameters) {
    return codeOf(__func__, [&] { objectOf(io).setParameters(std::string(required(parameters, "parameters"))); });
}

adios2_error adios2_get_parameter(char *value, size_t *size, const adios2_io *io, const char *key) {
    return codeOf(__func__, [&] {
        const model::Params &parameters = objectOf(io).parameters();
        const auto place = parameters.find(required(key, "key"));
        giveText(place == parameters.end() ? "" : place->second, value, size);
    });
}

adios2_error adios2_clear_parameters(adios2_io *io) {
    return codeOf(__func__, [&] { objectOf(io).clearParameters(); });
}

adios2_error adios2_add_transport(size_t *transport_index, adios2_io *io, const char *type) {
    return codeOf(__func__, [&] {
        required(transport_index, "transport_index");
        *transport_index = objectOf(io).addTransport(required(type, "type"), {});
    });
}

adios2_error adios2_set_transport_parameter(adios2_io *io, size_t transport_index, const char *key, const char *value) {
    return codeOf(__func__, [&] {
        objectOf(io).setTransportParameter(transport_index, required(key, "key"), required(value, "value"));
    });
}

adios2_variable *adios2_define_variable(adios2_io *io, const char *name, adios2_type type, size_t ndims,
                                        const size_t *shape, const size_t *start, const size_t *count,
                                        adios2_constant_dims constant_dims) {
    return pointerFrom(__func__, [&] {
        const bool constant = numberOf(constant_dims) == adios2_constant_dims_true;
        return handleOf<adios2_variable>(&objectOf(io).defineVariable(required(name, "name"), toModel(type),
                                                                      dimsOf(ndims, shape), dimsOf(ndims, start),
                                                                      dimsOf(ndims, count), constant));
    });
}

adios2_variable *adios2_inquire_variable(adios2_io *io, const char *name) {
    return pointerFrom(__func__, [&] { return variableHandle(objectOf(io).inquireVariable(required(name, "name"))); });
}

adios2_error adios2_remove_variable(adios2_bool *result, adios2_io *io, const char *name) {
    return codeOf(__func__, [&] {
        required(result, "result");
        *result = toC(objectOf(io).removeVariable(required(name, "name")));
    });
}

adios2_error adios2_remove_all_variables(adios2_io *io) {
    return codeOf(__func__, [&] { objectOf(io).removeAllVariables(); });
}
