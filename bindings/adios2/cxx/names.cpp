// The functions of ADIOSTypes.h. ADIOS2 has them in its core library, which paso does without.
#include "handles.h"

namespace adios2 {
namespace {

// names are in the order of the enumeration.
template <class Enum>
std::string enumeratorName(Enum value, const std::string &enumeration, std::initializer_list<const char *> names) {
    const auto index = static_cast<size_t>(value);
    if (index >= names.size()) {
        return enumeration + "(" + std::to_string(static_cast<int>(value)) + ")";
    }
    return enumeration + "::" + names.begin()[index];
}

// These two are inline for the model's sake. Taking their addresses puts them in the library, where programs
// compiled with ADIOS2's own headers look for them.
[[gnu::used]] std::string (*const typeToString)(DataType) = ToString;
[[gnu::used]] std::string (*const dimsToString)(const Dims &) = ToString;

} // namespace

std::string ToString(DerivedVarType value) {
    return enumeratorName(value, "DerivedVarType", {"StatsOnly", "ExpressionString", "StoreData"});
}

std::string ToString(IOMode value) {
    return enumeratorName(value, "IOMode", {"Independent", "Collective"});
}

std::string ToString(MemorySpace value) {
    return enumeratorName(value, "MemorySpace", {"Detect", "Host", "GPU"});
}

std::string ToString(Mode value) {
    return enumeratorName(value, "Mode",
                          {"Undefined", "Write", "Read", "Append", "ReadRandomAccess", "Sync", "Deferred"});
}

std::string ToString(ReadMode value) {
    return enumeratorName(value, "ReadMode", {"NonBlocking", "Blocking"});
}

std::string ToString(ReadMultiplexPattern value) {
    return enumeratorName(value, "ReadMultiplexPattern",
                          {"GlobalReaders", "RoundRobin", "FirstInFirstOut", "OpenAllSteps"});
}

std::string ToString(SelectionType value) {
    return enumeratorName(value, "SelectionType", {"All", "BoundingBox", "WriteBlock"});
}

std::string ToString(ShapeID value) {
    return enumeratorName(value, "ShapeID",
                          {"Unknown", "GlobalValue", "GlobalArray", "JoinedArray", "LocalValue", "LocalArray"});
}

std::string ToString(StepMode value) {
    return enumeratorName(value, "StepMode", {"Append", "Update", "Read"});
}

std::string ToString(StepStatus value) {
    return enumeratorName(value, "StepStatus", {"OK", "NotReady", "EndOfStream", "OtherError"});
}

std::string ToString(StreamOpenMode value) {
    return enumeratorName(value, "StreamOpenMode", {"Wait", "NoWait"});
}

std::string ToString(TimeUnit value) {
    return enumeratorName(value, "TimeUnit", {"Microseconds", "Milliseconds", "Seconds", "Minutes", "Hours"});
}

std::string ToString(const Box<Dims> &box) {
    return "{" + ToString(box.first) + "," + ToString(box.second) + "}";
}

int TypeElementSize(DataType type) {
    const size_t bytes = GetDataTypeSize(type);
    return bytes == 0 || type == DataType::Char ? -1 : static_cast<int>(bytes);
}

bool TypeHasMinMax(DataType type) {
    return type >= DataType::Int8 && type <= DataType::LongDouble;
}

std::string detail::describe(const char *kind, const std::string &type, const std::string &name) {
    return kind + ("<" + type + ">(Name: \"" + name + "\")");
}

} // namespace adios2
