// The functions of adios2_c_variable.h.

#include <algorithm>

#include "enums.h"

using namespace capi;

namespace {

// A value has no axes, and needs no room for them.
void giveExtents(const model::Dims &extents, size_t *room, const char *parameter) {
    if (!extents.empty()) {
        std::copy(extents.begin(), extents.end(), required(room, parameter));
    }
}

void giveBound(model::Variable &variable, model::Element model::Bounds::*which, void *room) {
    if (variable.type() == model::DataType::String) {
        model::refuse(variable.name(), "a string has no min and max");
    }
    const model::Bounds bounds = variable.minMax();
    std::memcpy(room, (bounds.*which).bytes, variable.elementSize());
}

} // namespace

adios2_error adios2_variable_name(char *name, size_t *size, const adios2_variable *variable) {
    return codeOf(__func__, [&] { giveText(objectOf(variable).name(), name, size); });
}

adios2_error adios2_variable_type(adios2_type *type, const adios2_variable *variable) {
    return codeOf(__func__, [&] { *required(type, "type") = toC(objectOf(variable).type()); });
}

adios2_error adios2_variable_type_string(char *type, size_t *size, const adios2_variable *variable) {
    return codeOf(__func__, [&] { giveText(model::typeName(objectOf(variable).type()), type, size); });
}

adios2_error adios2_variable_shapeid(adios2_shapeid *shapeid, const adios2_variable *variable) {
    return codeOf(__func__, [&] {
        *required(shapeid, "shapeid") = toC(shapeIDs, objectOf(variable).shapeID(), adios2_shapeid_unknown);
    });
}

adios2_error adios2_variable_ndims(size_t *ndims, const adios2_variable *variable) {
    return codeOf(__func__, [&] { *required(ndims, "ndims") = objectOf(variable).count().size(); });
}

adios2_error adios2_variable_shape(size_t *shape, const adios2_variable *variable) {
    return codeOf(__func__, [&] { giveExtents(objectOf(variable).shape(), shape, "shape"); });
}

adios2_error adios2_variable_shape_with_memory_space(size_t *shape, const adios2_variable *variable,
                                                     adios2_memory_space mem) {
    return codeOf(__func__,
                  [&] { giveExtents(objectOf(variable).shapeFor(toModel(mem), model::noStep), shape, "shape"); });
}

adios2_error adios2_set_shape(adios2_variable *variable, size_t ndims, const size_t *shape) {
    return codeOf(__func__, [&] { objectOf(variable).setShape(ndims, required(shape, "shape")); });
}

adios2_error adios2_variable_steps(size_t *steps, const adios2_variable *variable) {
    return codeOf(__func__, [&] { *required(steps, "steps") = objectOf(variable).steps(); });
}

adios2_error adios2_variable_steps_start(size_t *steps_start, const adios2_variable *variable) {
    return codeOf(__func__, [&] { *required(steps_start, "steps_start") = objectOf(variable).stepsStart(); });
}

adios2_error adios2_variable_min(void *min, const adios2_variable *variable) {
    return codeOf(__func__, [&] { giveBound(objectOf(variable), &model::Bounds::min, required(min, "min")); });
}

adios2_error adios2_variable_max(void *max, const adios2_variable *variable) {
    return codeOf(__func__, [&] { giveBound(objectOf(variable), &model::Bounds::max, required(max, "max")); });
}

adios2_error adios2_set_selection(adios2_variable *variable, size_t ndims, const size_t *start, const size_t *count) {
    return codeOf(__func__, [&] { objectOf(variable).setSelection(ndims, start, required(count, "count")); });
}

adios2_error adios2_set_block_selection(adios2_variable *variable, size_t block_id) {
    return codeOf(__func__, [&] { objectOf(variable).setBlockSelection(block_id); });
}

adios2_error adios2_set_step_selection(adios2_variable *variable, size_t step_start, size_t step_count) {
    return codeOf(__func__, [&] { objectOf(variable).setStepSelection(step_start, step_count); });
}

adios2_error adios2_set_memory_selection(adios2_variable *variable, size_t ndims, const size_t *memory_start,
                                         const size_t *memory_count) {
    return codeOf(__func__, [&] {
        // No axes clear the selection, and then the Fortran library passes null.
        if (ndims > 0) {
            required(memory_start, "memory_start");
            required(memory_count, "memory_count");
        }
        objectOf(variable).setMemorySelection(ndims, memory_start, memory_count);
    });
}

adios2_error adios2_variable_start(size_t *start, const adios2_variable *variable) {
    return codeOf(__func__, [&] { giveExtents(objectOf(variable).start(), start, "start"); });
}

adios2_error adios2_variable_count(size_t *count, const adios2_variable *variable) {
    return codeOf(__func__, [&] { giveExtents(objectOf(variable).count(), count, "count"); });
}

adios2_error adios2_selection_size(size_t *size, const adios2_variable *variable) {
    return codeOf(__func__, [&] { *required(size, "size") = objectOf(variable).selectionSize(); });
}

adios2_error adios2_set_memory_space(adios2_variable *variable, adios2_memory_space mem) {
    return codeOf(__func__, [&] { objectOf(variable).setMemorySpace(toModel(mem)); });
}

adios2_error adios2_get_memory_space(adios2_memory_space *mem, adios2_variable *variable) {
    return codeOf(__func__,
                  [&] { *required(mem, "mem") = adios2_FromMemorySpace(objectOf(variable).reportedMemorySpace()); });
}

adios2_error adios2_add_operation(size_t *operation_index, adios2_variable *variable, adios2_operator *op,
                                  const char *key, const char *value) {
    return codeOf(__func__, [&] {
        required(operation_index, "operation_index");
        required(key, "key");
        required(value, "value");
        const model::Operator &defined = objectOf(op);
        // Unlike in C++, the operator's own parameters win. An empty key is how a program gives none.
        model::Params parameters = defined.parameters();
        if (*key != '\0') {
            parameters.emplace(key, value);
        }
        *operation_index = objectOf(variable).addOperation(defined, parameters);
    });
}

adios2_error adios2_set_operation_parameter(adios2_variable *variable, size_t operation_id, const char *key,
                                            const char *value) {
    return codeOf(__func__, [&] {
        objectOf(variable).setOperationParameter(operation_id, required(key, "key"), required(value, "value"));
    });
}

adios2_error adios2_remove_operations(adios2_variable *variable) {
    return codeOf(__func__, [&] { objectOf(variable).removeOperations(); });
}

adios2_error adios2_store_stats_only(adios2_variable *variable, adios2_bool mode) {
    return codeOf(__func__, [&] { objectOf(variable).storeStatsOnly(numberOf(mode) != 0); });
}
