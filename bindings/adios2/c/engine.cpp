// The functions of adios2_c_engine.h, but for those in blocks.cpp.

#include "enums.h"

using namespace capi;
using model::DataType;

namespace {

// A struct has no handle in C, but it has a name.
model::Variable &variableNamed(model::Engine &engine, const char *name) {
    model::Variable &variable = engine.variable(required(name, "variable_name"), DataType::None);
    if (variable.type() == DataType::Struct) {
        model::refuse(variable.name(), "it is a struct, which only the C++ interface can put and get");
    }
    return variable;
}

void put(model::Engine &engine, model::Variable &variable, const void *data, model::Mode launch) {
    if (variable.type() != DataType::String) {
        engine.put(variable, data, launch);
        return;
    }
    // The copy is gone when this returns, so it cannot be lent.
    const std::string text = static_cast<const char *>(required(data, "data"));
    engine.put(variable, &text, launch == model::Mode::Deferred ? model::Mode::Sync : launch);
}

std::string getString(model::Engine &engine, model::Variable &variable) {
    if (variable.type() != DataType::String) {
        model::refuse(variable.name(), "it is not a string");
    }
    if (variable.selectionSize() > 1) {
        model::refuse(variable.name(), "several strings are selected, and C can get only one at a time");
    }
    std::string text;
    engine.get(variable, &text, model::Mode::Sync);
    return text;
}

void get(model::Engine &engine, model::Variable &variable, void *data, model::Mode launch) {
    if (variable.type() != DataType::String) {
        engine.get(variable, data, launch);
        return;
    }
    const std::string text = getString(engine, variable);
    if (!text.empty()) {
        text.copy(static_cast<char *>(required(data, "data")), text.size());
    }
}

} // namespace

adios2_error adios2_begin_step(adios2_engine *engine, adios2_step_mode mode, float timeout_seconds,
                               adios2_step_status *status) {
    return codeOf(__func__, [&] {
        *required(status, "status") = adios2_step_status_other_error;
        const model::StepMode stepMode = toModel(stepModes, mode, "an adios2_step_mode");
        const model::StepStatus outcome = objectOf(engine).beginStep(stepMode, timeout_seconds);
        *status = toC(stepStatuses, outcome, adios2_step_status_other_error);
    });
}

adios2_error adios2_end_step(adios2_engine *engine) {
    return codeOf(__func__, [&] { objectOf(engine).endStep(); });
}

adios2_error adios2_current_step(size_t *current_step, const adios2_engine *engine) {
    return codeOf(__func__, [&] { *required(current_step, "current_step") = objectOf(engine).currentStep(); });
}

adios2_error adios2_between_step_pairs(size_t *between_step_pairs, const adios2_engine *engine) {
    return codeOf(__func__,
                  [&] { *required(between_step_pairs, "between_step_pairs") = objectOf(engine).betweenStepPairs(); });
}

adios2_error adios2_steps(size_t *steps, const adios2_engine *engine) {
    return codeOf(__func__, [&] { *required(steps, "steps") = objectOf(engine).steps(); });
}

adios2_error adios2_put(adios2_engine *engine, adios2_variable *variable, const void *data, adios2_mode launch) {
    return codeOf(__func__, [&] {
        model::Engine &writer = objectOf(engine);
        put(writer, objectOf(variable), data, toModel(launch));
    });
}

adios2_error adios2_put_by_name(adios2_engine *engine, const char *variable_name, const void *data,
                                adios2_mode launch) {
    return codeOf(__func__, [&] {
        model::Engine &writer = objectOf(engine);
        put(writer, variableNamed(writer, variable_name), data, toModel(launch));
    });
}

adios2_error adios2_perform_puts(adios2_engine *engine) {
    return codeOf(__func__, [&] { objectOf(engine).performPuts(); });
}

adios2_error adios2_perform_data_write(adios2_engine *engine) {
    return codeOf(__func__, [&] { objectOf(engine).performDataWrite(); });
}

adios2_error adios2_flush(adios2_engine *engine) {
    return codeOf(__func__, [&] { objectOf(engine).flush(); });
}

adios2_error adios2_flush_by_index(adios2_engine *engine, int /*transport_index*/) {
    return codeOf(__func__, [&] { objectOf(engine).flush(); });
}

adios2_error adios2_lock_writer_definitions(adios2_engine *engine) {
    return codeOf(__func__, [&] { objectOf(engine); });
}

adios2_error adios2_get(adios2_engine *engine, adios2_variable *variable, void *data, adios2_mode launch) {
    return codeOf(__func__, [&] {
        model::Engine &reader = objectOf(engine);
        get(reader, objectOf(variable), data, toModel(launch));
    });
}

adios2_error adios2_get_by_name(adios2_engine *engine, const char *variable_name, void *data, adios2_mode launch) {
    return codeOf(__func__, [&] {
        model::Engine &reader = objectOf(engine);
        get(reader, variableNamed(reader, variable_name), data, toModel(launch));
    });
}

adios2_error adios2_get_string(adios2_engine *engine, adios2_variable *variable, char *data, size_t *length) {
    return codeOf(__func__, [&] {
        model::Engine &reader = objectOf(engine);
        giveText(getString(reader, objectOf(variable)), data, length);
    });
}

adios2_error adios2_perform_gets(adios2_engine *engine) {
    return codeOf(__func__, [&] { objectOf(engine).performGets(); });
}

adios2_error adios2_lock_reader_selections(adios2_engine *engine) {
    return codeOf(__func__, [&] { objectOf(engine); });
}

adios2_error adios2_engine_get_metadata(adios2_engine *, char **, size_t *) {
    return codeOf(__func__, [] { model::throwUnsupported("copying a dataset's metadata to memory"); });
}

adios2_error adios2_engine_name(char *name, size_t *size, const adios2_engine *engine) {
    return codeOf(__func__, [&] { giveText(objectOf(engine).name(), name, size); });
}

adios2_error adios2_engine_get_type(char *type, size_t *size, const adios2_engine *engine) {
    return codeOf(__func__, [&] { giveText(objectOf(engine).type(), type, size); });
}

adios2_error adios2_engine_openmode(adios2_mode *mode, const adios2_engine *engine) {
    return codeOf(__func__,
                  [&] { *required(mode, "mode") = toC(modes, objectOf(engine).openMode(), adios2_mode_undefined); });
}

adios2_error adios2_close(adios2_engine *engine) {
    return codeOf(__func__, [&] { objectOf(engine).close(); });
}

adios2_error adios2_close_by_index(adios2_engine *engine, int /*transport_index*/) {
    return codeOf(__func__, [&] { objectOf(engine).close(); });
}
