// Conversions between the enums of the C interface and those of the model.
#pragma once

#include <cstring>

#include "boundary.h"

namespace capi {

template <class C, class Model>
struct Twins {
    C c;
    Model model;
};

inline constexpr Twins<adios2_mode, model::Mode> modes[] = {
    {adios2_mode_deferred, model::Mode::Deferred},   {adios2_mode_sync, model::Mode::Sync},
    {adios2_mode_write, model::Mode::Write},         {adios2_mode_read, model::Mode::Read},
    {adios2_mode_append, model::Mode::Append},       {adios2_mode_readRandomAccess, model::Mode::ReadRandomAccess},
    {adios2_mode_undefined, model::Mode::Undefined},
};

inline constexpr Twins<adios2_step_mode, model::StepMode> stepModes[] = {
    {adios2_step_mode_append, model::StepMode::Append},
    {adios2_step_mode_read, model::StepMode::Read},
    {adios2_step_mode_update, model::StepMode::Update},
};

inline constexpr Twins<adios2_step_status, model::StepStatus> stepStatuses[] = {
    {adios2_step_status_ok, model::StepStatus::OK},
    {adios2_step_status_not_ready, model::StepStatus::NotReady},
    {adios2_step_status_end_of_stream, model::StepStatus::EndOfStream},
    {adios2_step_status_other_error, model::StepStatus::OtherError},
};

inline constexpr Twins<adios2_type, model::DataType> types[] = {
    {adios2_type_double, model::DataType::Double},
    {adios2_type_float, model::DataType::Float},
    {adios2_type_long_double, model::DataType::LongDouble},
    {adios2_type_double_complex, model::DataType::DoubleComplex},
    {adios2_type_float_complex, model::DataType::FloatComplex},
    {adios2_type_int8_t, model::DataType::Int8},
    {adios2_type_int16_t, model::DataType::Int16},
    {adios2_type_int32_t, model::DataType::Int32},
    {adios2_type_int64_t, model::DataType::Int64},
    {adios2_type_uint8_t, model::DataType::UInt8},
    {adios2_type_uint16_t, model::DataType::UInt16},
    {adios2_type_uint32_t, model::DataType::UInt32},
    {adios2_type_uint64_t, model::DataType::UInt64},
    {adios2_type_string, model::DataType::String},
};

inline constexpr Twins<adios2_shapeid, model::ShapeID> shapeIDs[] = {
    {adios2_shapeid_global_array, model::ShapeID::GlobalArray},
    {adios2_shapeid_global_value, model::ShapeID::GlobalValue},
    {adios2_shapeid_local_array, model::ShapeID::LocalArray},
    {adios2_shapeid_local_value, model::ShapeID::LocalValue},
    {adios2_shapeid_joined_array, model::ShapeID::JoinedArray},
};

inline constexpr Twins<adios2_arrayordering, model::ArrayOrdering> orderings[] = {
    {adios2_arrayordering_rowmajor, model::ArrayOrdering::RowMajor},
    {adios2_arrayordering_columnmajor, model::ArrayOrdering::ColumnMajor},
    {adios2_arrayordering_auto, model::ArrayOrdering::Auto},
};

inline constexpr Twins<adios2_memory_space, model::MemorySpace> memorySpaces[] = {
    {adios2_memory_space_detect, model::MemorySpace::Detect},
    {adios2_memory_space_host, model::MemorySpace::Host},
    {adios2_memory_space_gpu, model::MemorySpace::GPU},
};

// C may pass any int as an enum, while C++ may not even read one that is out of range.
template <class C>
int numberOf(const C &value) noexcept {
    static_assert(sizeof(C) == sizeof(int));
    int number;
    std::memcpy(&number, &value, sizeof number);
    return number;
}

template <class C, class Model, size_t N>
const Model *findTwin(const Twins<C, Model> (&table)[N], const C &value) noexcept {
    for (const auto &twins : table) {
        if (twins.c == numberOf(value)) {
            return &twins.model;
        }
    }
    return nullptr;
}

// Throws for a number that is not in the table. meaning is as in "a type".
template <class C, class Model, size_t N>
Model toModel(const Twins<C, Model> (&table)[N], const C &value, const char *meaning) {
    const Model *twin = findTwin(table, value);
    if (twin == nullptr) {
        throw std::invalid_argument(std::to_string(numberOf(value)) + " is not " + meaning);
    }
    return *twin;
}

template <class C, class Model, size_t N>
C toC(const Twins<C, Model> (&table)[N], Model value, C otherwise) noexcept {
    for (const auto &twins : table) {
        if (twins.model == value) {
            return twins.c;
        }
    }
    return otherwise;
}

inline model::Mode toModel(const adios2_mode &mode) {
    return toModel(modes, mode, "an adios2_mode");
}

inline model::DataType toModel(const adios2_type &type) {
    return toModel(types, type, "an adios2_type that data can have");
}

inline model::MemorySpace toModel(const adios2_memory_space &space) {
    return toModel(memorySpaces, space, "an adios2_memory_space");
}

// Characters and structs have no type in C.
inline adios2_type toC(model::DataType type) noexcept {
    return toC(types, type, adios2_type_unknown);
}

inline adios2_bool toC(bool value) noexcept {
    return value ? adios2_true : adios2_false;
}

} // namespace capi

// ADIOS2's library exports these three, though no header declares them. A number out of range gives the default.
extern "C" {
adios2::ArrayOrdering adios2_ToArrayOrdering(adios2_arrayordering order);
adios2::MemorySpace adios2_ToMemorySpace(adios2_memory_space space);
adios2_memory_space adios2_FromMemorySpace(adios2::MemorySpace space);
}
