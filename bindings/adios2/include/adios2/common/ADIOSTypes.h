// The enumerations and constants of ADIOS2's interface. Programs have their values compiled in, so these never change.
#pragma once

#include <limits>
#include <memory>
#include <ostream>
#include <stdexcept>

#include "ADIOSBaseTypes.h"
#include "ADIOSConfig.h"
#include "ADIOSOperatorNames.h"

namespace adios2 {

// Opening and stepping.

// Write to ReadRandomAccess are for IO::Open. Sync and Deferred are for Put and Get.
enum class Mode { Undefined, Write, Read, Append, ReadRandomAccess, Sync, Deferred };
enum class StepMode { Append, Update, Read };
enum class StepStatus { OK, NotReady, EndOfStream, OtherError };

// Variables.

enum class ShapeID { Unknown, GlobalValue, GlobalArray, JoinedArray, LocalValue, LocalArray };
enum class SelectionType { All, BoundingBox, WriteBlock };
enum class ArrayOrdering { RowMajor, ColumnMajor, Auto };
enum class MemorySpace { Detect, Host, GPU };
enum class DerivedVarType { StatsOnly, ExpressionString, StoreData };

// No call takes these, but programs may name them.

enum class IOMode { Independent, Collective };
enum class ReadMode { NonBlocking, Blocking };
enum class ReadMultiplexPattern { GlobalReaders, RoundRobin, FirstInFirstOut, OpenAllSteps };
enum class StreamOpenMode { Wait, NoWait };
enum class TimeUnit { Microseconds, Milliseconds, Seconds, Minutes, Hours };

using Steps = size_t;

constexpr size_t MaxSizeT = ~size_t(0);
constexpr uint64_t MaxU64 = ~uint64_t(0);

// In place of a step number.
constexpr size_t DefaultSizeT = MaxSizeT;
constexpr size_t EngineCurrentStep = MaxSizeT;
constexpr size_t UnknownStep = MaxSizeT;
constexpr double UnknownTime = std::numeric_limits<double>::infinity();

// In place of an extent in a shape.
constexpr size_t UnknownDim = 0;
constexpr uint64_t JoinedDim = MaxU64 - 1;     // the writers' blocks are laid end to end along this axis
constexpr uint64_t LocalValueDim = MaxU64 - 2; // one value from each writer, read as an array
constexpr uint64_t IrregularDim = MaxU64 - 3;

// Names for boolean arguments.
constexpr bool ConstantDims = true;
constexpr bool GlobalValue = false;
constexpr bool LocalValue = true;
constexpr bool end_step = true;

// For Accuracy::norm.
constexpr double L2_norm = 0;
constexpr double Linf_norm = std::numeric_limits<double>::infinity();

constexpr char PathSeparator = '/';

// ADIOS2's defaults, for programs that size their own buffers by them. They do not govern paso.
constexpr size_t DefaultInitialBufferSize = size_t(16) << 10;
constexpr size_t DefaultMinDeferredSize = size_t(4) << 20;
constexpr uint64_t DefaultBufferChunkSize = uint64_t(128) << 20;
constexpr uint64_t DefaultMaxBufferSize = MaxU64 - 1;
constexpr size_t DefaultMaxFileBatchSize = 2147381248;
constexpr uint64_t DefaultMaxShmSize = 4294762496;
constexpr float DefaultBufferGrowthFactor = 1.05f;

// Data needs an operator that is not available.
class MissingOperatorFailure : public std::invalid_argument {
public:
    MissingOperatorFailure(const std::string &message, const std::string &type)
        : std::invalid_argument(message), m_Operator(type) {}

    std::string m_Operator;
};

// paso loads no plugins and never throws this. It is here for the programs that catch it.
class PluginLoadFailure : public std::runtime_error {
public:
    PluginLoadFailure(const std::string &message, const std::string &library, const std::string &plugin)
        : std::runtime_error(message), m_PluginLibrary(library), m_PluginName(plugin) {}

    std::string m_PluginLibrary;
    std::string m_PluginName;
};

// As GetDataTypeSize, but -1 for what is not a number.
int TypeElementSize(DataType type);

// Whether files keep the least and greatest value of such a variable.
bool TypeHasMinMax(DataType type);

// An enumerator's name, such as "Mode::Write".
std::string ToString(DerivedVarType value);
std::string ToString(IOMode value);
std::string ToString(MemorySpace value);
std::string ToString(Mode value);
std::string ToString(ReadMode value);
std::string ToString(ReadMultiplexPattern value);
std::string ToString(SelectionType value);
std::string ToString(ShapeID value);
std::string ToString(StepMode value);
std::string ToString(StepStatus value);
std::string ToString(StreamOpenMode value);
std::string ToString(TimeUnit value);

// For example "{{0,0},{4,6}}".
std::string ToString(const Box<Dims> &box);

// Prints whatever has a ToString.
template <class T, class = decltype(ToString(std::declval<T>()))>
std::ostream &operator<<(std::ostream &stream, const T &printable) {
    return stream << ToString(printable);
}

} // namespace adios2
