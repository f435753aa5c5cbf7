#pragma once

#include "ADIOSView.h"
#include "Types.h"
#include "Variable.h"
#include "VariableNT.h"

namespace adios2 {

// An open file or stream, from IO::Open. With MPI, BeginStep, EndStep, Flush and Close are collective.
class Engine {
    template <class Array>
    using IfViewable = typename std::enable_if<std::is_convertible<Array, AdiosView<Array>>::value>::type;

public:
    Engine() = default;

    // False if it was never opened, or has been closed.
    explicit operator bool() const noexcept;

    std::string Name() const;
    std::string Type() const;
    Mode OpenMode() const;

    void Flush(int transport = -1);
    void Close(int transport = -1);

    // Steps.

    // A reader waits for the next step for timeoutSeconds, or without limit if that is negative.
    StepStatus BeginStep();
    StepStatus BeginStep(StepMode mode, float timeoutSeconds = -1.0f);
    void EndStep();
    bool BetweenStepPairs();
    size_t CurrentStep() const;
    size_t Steps() const;

    // Writing. An array that is put with Mode::Deferred must stay unchanged until PerformPuts, EndStep or Close.
    // A single value is copied at once.

    template <class T>
    void Put(Variable<T> variable, const T *data, Mode launch = Mode::Deferred);
    template <class T>
    void Put(Variable<T> variable, const T &value, Mode launch = Mode::Deferred);
    template <class T>
    void Put(const std::string &name, const T *data, Mode launch = Mode::Deferred);
    template <class T>
    void Put(const std::string &name, const T &value, Mode launch = Mode::Deferred);

    template <class T, class Array, class = IfViewable<Array>>
    void Put(Variable<T> variable, const Array &array, Mode launch = Mode::Deferred) {
        AdiosView<Array> view = array;
        variable.SetMemorySpace(view.memory_space());
        Put(variable, view.data(), launch);
    }

    // Reserves the selected block in the writer's buffer, for the program to fill.
    template <class T>
    typename Variable<T>::Span Put(Variable<T> variable);
    template <class T>
    typename Variable<T>::Span Put(Variable<T> variable, bool initialize, const T &value);

    void PerformPuts();

    // As PerformPuts, and the data goes to the file now. It is collective.
    void PerformDataWrite();

    // Reading. With Mode::Deferred the data arrives by PerformGets, EndStep or Close. A vector is resized at once.

    template <class T>
    void Get(Variable<T> variable, T *data, Mode launch = Mode::Deferred);
    template <class T>
    void Get(Variable<T> variable, T &value, Mode launch = Mode::Deferred);
    template <class T>
    void Get(Variable<T> variable, std::vector<T> &data, Mode launch = Mode::Deferred);
    template <class T>
    void Get(const std::string &name, T *data, Mode launch = Mode::Deferred);
    template <class T>
    void Get(const std::string &name, T &value, Mode launch = Mode::Deferred);
    template <class T>
    void Get(const std::string &name, std::vector<T> &data, Mode launch = Mode::Deferred);
    template <class T>
    void Get(Variable<T> variable, T *data, const Selection &selection, Mode launch = Mode::Deferred);
    template <class T>
    void Get(Variable<T> variable, std::vector<T> &data, const Selection &selection, Mode launch = Mode::Deferred);

    template <class T, class Array, class = IfViewable<Array>>
    void Get(Variable<T> variable, const Array &array, Mode launch = Mode::Deferred) {
        AdiosView<Array> view = array;
        variable.SetMemorySpace(view.memory_space());
        Get(variable, view.data(), launch);
    }

    void PerformGets();

    // Reading from the Inline engine, which lends the writer's memory in place of a copy.

    template <class T>
    void Get(Variable<T> variable, T **data) const;
    template <class T>
    void Get(Variable<T> variable, typename Variable<T>::Info &block, Mode launch = Mode::Deferred);
    template <class T>
    void Get(const std::string &name, typename Variable<T>::Info &block, Mode launch = Mode::Deferred);

    // Writing and reading variables whose type is known only at run time.

    void Put(VariableNT &variable, const void *data, Mode launch = Mode::Deferred);
    void Get(VariableNT &variable, void *data, Mode launch = Mode::Deferred);

#define PASO_DECLARE_TRANSFERS(T)                                                                                      \
    void Put(VariableNT &variable, const T &value, Mode launch = Mode::Deferred);                                      \
    void Get(VariableNT &variable, T &value, Mode launch = Mode::Deferred);                                            \
    void Get(VariableNT &variable, std::vector<T> &data, Mode launch = Mode::Deferred);
    ADIOS2_FOREACH_STDTYPE_1ARG(PASO_DECLARE_TRANSFERS)
#undef PASO_DECLARE_TRANSFERS

    // What a reader's metadata says.

    template <class T>
    std::vector<typename Variable<T>::Info> BlocksInfo(Variable<T> variable, size_t step) const;
    std::vector<VariableNT::Info> BlocksInfo(const VariableNT &variable, size_t step) const;

    template <class T>
    std::map<size_t, std::vector<typename Variable<T>::Info>> AllStepsBlocksInfo(Variable<T> variable) const;
    std::map<size_t, std::vector<VariableNT::Info>> AllStepsBlocksInfo(const VariableNT &variable) const;

    // The steps of the dataset that have this variable.
    template <class T>
    std::vector<size_t> GetAbsoluteSteps(Variable<T> variable) const;

    // All the metadata, for IO::Open in another process. The caller passes *metadata to free().
    void GetMetadata(char **metadata, size_t *size) const;

    // Promises that definitions, or selections, will be the same in every later step.
    void LockWriterDefinitions();
    void LockReaderSelections();

    // The bytes of data that the writer holds.
    size_t DebugGetDataBufferSize() const;

private:
    friend struct detail::Handles;
    Engine(core::Engine *engine);

    core::Engine *m_Engine = nullptr;
};

std::string ToString(const Engine &engine);

} // namespace adios2
