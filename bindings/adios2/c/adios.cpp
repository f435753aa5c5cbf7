// The functions of adios2_c_adios.h and adios2_c_operator.h that need no MPI.

#include "enums.h"
#include "start.h"

using namespace capi;
using model::handleOf;

adios2_adios *adios2_init_serial() {
    return pointerFrom(__func__, [] { return start("", nullptr, "C"); });
}

adios2_adios *adios2_init_config_serial(const char *config_file) {
    return pointerFrom(__func__, [&] { return start(config_file, nullptr, "C"); });
}

adios2_error adios2_finalize(adios2_adios *adios) {
    return codeOf(__func__, [&] { delete &objectOf(adios); });
}

adios2_io *adios2_declare_io(adios2_adios *adios, const char *name) {
    return pointerFrom(__func__,
                       [&] { return handleOf<adios2_io>(&objectOf(adios).declareIO(required(name, "name"))); });
}

adios2_io *adios2_declare_io_order(adios2_adios *adios, const char *name, adios2_arrayordering order) {
    return pointerFrom(__func__, [&] {
        const model::ArrayOrdering ordering = toModel(orderings, order, "an adios2_arrayordering");
        return handleOf<adios2_io>(&objectOf(adios).declareIO(required(name, "name"), ordering));
    });
}

adios2_io *adios2_at_io(adios2_adios *adios, const char *name) {
    return pointerFrom(__func__, [&] { return handleOf<adios2_io>(&objectOf(adios).atIO(required(name, "name"))); });
}

adios2_error adios2_remove_io(adios2_bool *result, adios2_adios *adios, const char *name) {
    return codeOf(__func__, [&] {
        required(result, "result");
        *result = toC(objectOf(adios).removeIO(required(name, "name")));
    });
}

adios2_error adios2_remove_all_ios(adios2_adios *adios) {
    return codeOf(__func__, [&] { objectOf(adios).removeAllIOs(); });
}

adios2_error adios2_flush_all(adios2_adios *adios) {
    return codeOf(__func__, [&] { objectOf(adios).flushAll(); });
}

adios2_operator *adios2_define_operator(adios2_adios *adios, const char *name, const char *type) {
    return pointerFrom(__func__, [&] {
        model::Operator &defined = objectOf(adios).defineOperator(required(name, "name"), required(type, "type"), {});
        return handleOf<adios2_operator>(&defined);
    });
}

adios2_operator *adios2_inquire_operator(adios2_adios *adios, const char *name) {
    return pointerFrom(
        __func__, [&] { return handleOf<adios2_operator>(objectOf(adios).inquireOperator(required(name, "name"))); });
}

adios2_error adios2_operator_type(char *type, size_t *size, const adios2_operator *op) {
    return codeOf(__func__, [&] { giveText(objectOf(op).type(), type, size); });
}

adios2_error adios2_enter_computation_block(adios2_adios *adios) {
    return codeOf(__func__, [&] { objectOf(adios); });
}

adios2_error adios2_exit_computation_block(adios2_adios *adios) {
    return codeOf(__func__, [&] { objectOf(adios); });
}
