// Conversions between the public handles and the model's objects.
#pragma once

#include "adios2.h"
#include "model/model.h"
#include "model/stream.h"

namespace adios2 {

namespace model = paso::model;

namespace detail {

// The DataType of each C++ type that can be stored. It is None for any other.
template <class T>
inline constexpr DataType storedType = DataType::None;
template <>
inline constexpr DataType storedType<char> = DataType::Char;
template <>
inline constexpr DataType storedType<int8_t> = DataType::Int8;
template <>
inline constexpr DataType storedType<int16_t> = DataType::Int16;
template <>
inline constexpr DataType storedType<int32_t> = DataType::Int32;
template <>
inline constexpr DataType storedType<int64_t> = DataType::Int64;
template <>
inline constexpr DataType storedType<uint8_t> = DataType::UInt8;
template <>
inline constexpr DataType storedType<uint16_t> = DataType::UInt16;
template <>
inline constexpr DataType storedType<uint32_t> = DataType::UInt32;
template <>
inline constexpr DataType storedType<uint64_t> = DataType::UInt64;
template <>
inline constexpr DataType storedType<float> = DataType::Float;
template <>
inline constexpr DataType storedType<double> = DataType::Double;
template <>
inline constexpr DataType storedType<long double> = DataType::LongDouble;
template <>
inline constexpr DataType storedType<cfloat> = DataType::FloatComplex;
template <>
inline constexpr DataType storedType<cdouble> = DataType::DoubleComplex;
template <>
inline constexpr DataType storedType<std::string> = DataType::String;

template <class T>
inline constexpr DataType typeOf = storedType<typename TypeInfo<T>::IOType>;

// The friend of every handle. A null object gives a false handle. The methods called `object` go the other way, and
// throw for a false or stale handle, with the name of the call.
struct Handles {
    static IO io(const model::IO &object) {
        IO io;
        io.m_IO = model::handleOf<core::IO>(&object);
        return io;
    }

    template <class T>
    static Variable<T> variable(const model::Variable *object) {
        Variable<T> variable;
        variable.m_Variable = model::handleOf<core::VariableBase>(object);
        return variable;
    }

    static VariableNT untypedVariable(const model::Variable *object) {
        return model::handleOf<core::VariableBase>(object);
    }

    // It is false too if the attribute is not of type T.
    template <class T>
    static Attribute<T> attribute(const model::Attribute *object) {
        const bool matches = object != nullptr && object->type() == typeOf<T>;
        return model::handleOf<typename Attribute<T>::Target>(matches ? object : nullptr);
    }

    template <class T>
    static Span<T> span(const model::Span &object) {
        return model::handleOf<typename Span<T>::Target>(&object);
    }

    static Operator op(const model::Operator *object) {
        return object == nullptr ? Operator() : Operator(object->type(), model::handleOf<Params>(object));
    }

    static StructDefinition definition(const model::StructDefinition *object) {
        return model::handleOf<core::StructDefinition>(object);
    }

    static Engine engine(const model::Engine &object) { return model::handleOf<core::Engine>(&object); }
    static Group group(const model::Group &object) { return model::handleOf<core::Group>(&object); }

    template <class T>
    static model::Variable &object(Variable<T> variable, const char *call) {
        return model::resolve<model::Variable>(variable.m_Variable, call);
    }

    static model::Variable &object(VariableNT variable, const char *call) {
        return model::resolve<model::Variable>(variable.m_Variable, call);
    }

    static model::Operator &object(const Operator &op, const char *call) {
        return model::resolve<model::Operator>(op.m_Parameters, call);
    }

    static model::StructDefinition &object(StructDefinition definition, const char *call) {
        return model::resolve<model::StructDefinition>(definition.m_StructDefinition, call);
    }

    static model::Engine &object(Engine engine, const char *call) {
        return model::resolve<model::Engine>(engine.m_Engine, call);
    }

    static model::IO &object(IO io, const char *call) { return model::resolve<model::IO>(io.m_IO, call); }

    static const model::Selection &object(const Selection &selection) {
        return reinterpret_cast<const model::Selection &>(selection.GetCoreSelection());
    }

    template <class Info>
    static void setLoan(Info &block, const model::Loan &loan) {
        block.m_Loan = loan.handle();
    }
};

// Makes what an ADIOS object holds.
std::shared_ptr<core::ADIOS> newAdios(const std::string &configFile, model::Ranks ranks, const std::string &language);

// Makes what an fstream holds.
std::shared_ptr<core::Stream> newStream(const std::string &name, Mode mode, model::Ranks ranks,
                                        const model::Stream::Settings &settings);

// Is Handles::object for a call with elements of a C++ type, which must be the variable's.
model::Variable &variableOfType(VariableNT variable, DataType type, const char *call);

template <class T>
model::AttributeData oneValue(const T &value) {
    return {typeOf<T>, &value, 1, true};
}

template <class T>
model::AttributeData valueList(const T *values, size_t count) {
    return {typeOf<T>, values, count, false};
}

template <class T>
std::vector<T> elementsOf(const model::Attribute &attribute) {
    const T *first = static_cast<const T *>(attribute.data());
    return std::vector<T>(first, first + attribute.count());
}

std::vector<Operator> operationsOf(const model::Variable &variable);

// For example: Variable<double>(Name: "T").
std::string describe(const char *kind, const std::string &type, const std::string &name);

} // namespace detail

using detail::Handles;
using detail::typeOf;

} // namespace adios2
