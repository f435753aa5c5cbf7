#include "handles.h"

namespace adios2 {
namespace {

using OpaqueStream = std::shared_ptr<core::Stream>;
using Part = model::Stream::Part;

model::Stream &streamIn(const OpaqueStream &opaque) {
    if (opaque == nullptr) {
        throw std::invalid_argument("the fstream is not open");
    }
    return *reinterpret_cast<model::Stream *>(opaque.get());
}

void writeAttribute(model::Stream &stream, const std::string &name, const model::AttributeData &data,
                    const std::string &variable, const std::string &separator, bool endStep) {
    stream.writeAttribute(name, data, variable, separator);
    if (endStep) {
        stream.endStep();
    }
}

void writeArray(model::Stream &stream, const std::string &name, DataType type, const void *data, const Dims &shape,
                const Dims &start, const Dims &count, const vParams &operations, bool endStep) {
    stream.write(name, type, data, shape, start, count, operations);
    if (endStep) {
        stream.endStep();
    }
}

void writeValue(model::Stream &stream, const std::string &name, DataType type, const void *value, bool isLocal,
                bool endStep) {
    const Dims shape = isLocal ? Dims{LocalValueDim} : Dims();
    writeArray(stream, name, type, value, shape, {}, {}, {}, endStep);
}

Part partOf(size_t block, const Dims &start, const Dims &count) {
    return {block, Box<Dims>(start, count)};
}

Part partOf(size_t block, size_t firstStep, size_t stepCount) {
    return {block, std::nullopt, Box<size_t>(firstStep, stepCount)};
}

Part partOf(size_t block, const Dims &start, const Dims &count, size_t firstStep, size_t stepCount) {
    return {block, Box<Dims>(start, count), Box<size_t>(firstStep, stepCount)};
}

void readInto(model::Stream &stream, const std::string &name, DataType type, void *data, const Part &part) {
    model::Variable *variable = stream.select(name, type, part);
    if (variable != nullptr) {
        stream.read(*variable, data);
    }
}

template <class T>
std::vector<T> readVector(model::Stream &stream, const std::string &name, const Part &part) {
    model::Variable *variable = stream.select(name, typeOf<T>, part);
    if (variable == nullptr) {
        return {};
    }
    std::vector<T> data(variable->selectionSize());
    stream.read(*variable, data.data());
    return data;
}

} // namespace

OpaqueStream detail::newStream(const std::string &name, Mode mode, model::Ranks ranks,
                               const model::Stream::Settings &settings) {
    auto stream = std::make_shared<model::Stream>(name, mode, std::move(ranks), settings);
    return std::reinterpret_pointer_cast<core::Stream>(stream);
}

fstream::fstream(const std::string &name, openmode mode, std::string engineType) {
    open(name, mode, engineType);
}

fstream::fstream(const std::string &name, openmode mode, const std::string &configFile, std::string io) {
    open(name, mode, configFile, io);
}

void fstream::open(const std::string &name, openmode mode, std::string engineType) {
    CheckOpen(name);
    m_Stream = detail::newStream(name, ToMode(mode), nullptr, {engineType, "", ""});
}

void fstream::open(const std::string &name, openmode mode, std::string configFile, std::string io) {
    CheckOpen(name);
    m_Stream = detail::newStream(name, ToMode(mode), nullptr, {"", configFile, io});
}

void fstream::CheckOpen(const std::string &name) const {
    if (m_Stream != nullptr) {
        throw std::invalid_argument("cannot open \"" + name + "\": the fstream is open already");
    }
}

Mode fstream::ToMode(openmode mode) const noexcept {
    switch (mode) {
    case out:
        return Mode::Write;
    case in:
        return Mode::Read;
    case in_random_access:
        return Mode::ReadRandomAccess;
    case app:
        return Mode::Append;
    }
    return Mode::Undefined;
}

void fstream::close() {
    const OpaqueStream closing = std::move(m_Stream);
    streamIn(closing).close();
}

fstream::operator bool() const noexcept {
    return m_Stream != nullptr;
}

void fstream::set_parameter(std::string key, std::string value) noexcept {
    set_parameters({{key, value}});
}

void fstream::set_parameters(const Params &parameters) noexcept {
    try {
        streamIn(m_Stream).io().setParameters(parameters);
    } catch (const std::exception &failure) {
        model::warn(std::string("fstream::set_parameters: ") + failure.what());
    }
}

void fstream::end_step() {
    streamIn(m_Stream).endStep();
}

size_t fstream::current_step() const noexcept {
    try {
        return streamIn(m_Stream).currentStep();
    } catch (const std::exception &failure) {
        model::warn(std::string("fstream::current_step: ") + failure.what());
        return UnknownStep;
    }
}

size_t fstream::steps() const {
    return streamIn(m_Stream).steps();
}

bool getstep(fstream &stream, fstream &step) {
    step = stream;
    return streamIn(step.m_Stream).nextStep();
}

template <class T>
void fstream::write(const std::string &name, const T &value, bool isLocalValue, bool endStep) {
    writeValue(streamIn(m_Stream), name, typeOf<T>, &value, isLocalValue, endStep);
}

template <class T>
void fstream::write(const std::string &name, const T *data, const Dims &shape, const Dims &start, const Dims &count,
                    bool endStep) {
    write(name, data, shape, start, count, vParams(), endStep);
}

template <class T>
void fstream::write(const std::string &name, const T *data, const Dims &shape, const Dims &start, const Dims &count,
                    const vParams &operations, bool endStep) {
    writeArray(streamIn(m_Stream), name, typeOf<T>, data, shape, start, count, operations, endStep);
}

template <class T>
void fstream::write_attribute(const std::string &name, const T &value, const std::string &variable,
                              std::string separator, bool endStep) {
    writeAttribute(streamIn(m_Stream), name, detail::oneValue(value), variable, separator, endStep);
}

template <class T>
void fstream::write_attribute(const std::string &name, const T *values, size_t count, const std::string &variable,
                              std::string separator, bool endStep) {
    writeAttribute(streamIn(m_Stream), name, detail::valueList(values, count), variable, separator, endStep);
}

template <class T>
std::vector<T> fstream::read(const std::string &name, size_t block) {
    return readVector<T>(streamIn(m_Stream), name, {block});
}

template <class T>
std::vector<T> fstream::read(const std::string &name, size_t firstStep, size_t stepCount, size_t block) {
    return readVector<T>(streamIn(m_Stream), name, partOf(block, firstStep, stepCount));
}

template <class T>
std::vector<T> fstream::read(const std::string &name, const Dims &start, const Dims &count, size_t block) {
    return readVector<T>(streamIn(m_Stream), name, partOf(block, start, count));
}

template <class T>
std::vector<T> fstream::read(const std::string &name, const Dims &start, const Dims &count, size_t firstStep,
                             size_t stepCount, size_t block) {
    return readVector<T>(streamIn(m_Stream), name, partOf(block, start, count, firstStep, stepCount));
}

template <class T>
std::vector<T> fstream::read_attribute(const std::string &name, const std::string &variable, std::string separator) {
    const model::Attribute *attribute = streamIn(m_Stream).io().inquireAttribute(name, variable, separator);
    if (attribute == nullptr || attribute->type() != typeOf<T>) {
        return {};
    }
    return detail::elementsOf<T>(*attribute);
}

template <class T>
void fstream::read(const std::string &name, T *data, size_t block) {
    readInto(streamIn(m_Stream), name, typeOf<T>, data, {block});
}

template <class T>
void fstream::read(const std::string &name, T *data, size_t firstStep, size_t stepCount, size_t block) {
    readInto(streamIn(m_Stream), name, typeOf<T>, data, partOf(block, firstStep, stepCount));
}

template <class T>
void fstream::read(const std::string &name, T *data, const Dims &start, const Dims &count, size_t block) {
    readInto(streamIn(m_Stream), name, typeOf<T>, data, partOf(block, start, count));
}

template <class T>
void fstream::read(const std::string &name, T *data, const Dims &start, const Dims &count, size_t firstStep,
                   size_t stepCount, size_t block) {
    readInto(streamIn(m_Stream), name, typeOf<T>, data, partOf(block, start, count, firstStep, stepCount));
}

template <class T>
void fstream::read(const std::string &name, T &value, size_t block) {
    readInto(streamIn(m_Stream), name, typeOf<T>, &value, {block});
}

template <class T>
void fstream::read(const std::string &name, T &value, size_t step, size_t block) {
    readInto(streamIn(m_Stream), name, typeOf<T>, &value, partOf(block, step, 1));
}

using Name = const std::string &;
using Axes = const Dims &;

#define INSTANTIATE_FSTREAM(T)                                                                                         \
    template void fstream::write<T>(Name, const T &, bool, bool);                                                      \
    template void fstream::write<T>(Name, const T *, Axes, Axes, Axes, bool);                                          \
    template void fstream::write<T>(Name, const T *, Axes, Axes, Axes, const vParams &, bool);                         \
    template void fstream::write_attribute<T>(Name, const T &, Name, std::string, bool);                               \
    template void fstream::write_attribute<T>(Name, const T *, size_t, Name, std::string, bool);                       \
    template std::vector<T> fstream::read<T>(Name, size_t);                                                            \
    template std::vector<T> fstream::read<T>(Name, size_t, size_t, size_t);                                            \
    template std::vector<T> fstream::read<T>(Name, Axes, Axes, size_t);                                                \
    template std::vector<T> fstream::read<T>(Name, Axes, Axes, size_t, size_t, size_t);                                \
    template std::vector<T> fstream::read_attribute<T>(Name, Name, std::string);                                       \
    template void fstream::read<T>(Name, T *, size_t);                                                                 \
    template void fstream::read<T>(Name, T *, size_t, size_t, size_t);                                                 \
    template void fstream::read<T>(Name, T *, Axes, Axes, size_t);                                                     \
    template void fstream::read<T>(Name, T *, Axes, Axes, size_t, size_t, size_t);                                     \
    template void fstream::read<T>(Name, T &, size_t);                                                                 \
    template void fstream::read<T>(Name, T &, size_t, size_t);
ADIOS2_FOREACH_TYPE_1ARG(INSTANTIATE_FSTREAM)

} // namespace adios2
