#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "errors.h"
#include "handle.h"
#include "selection.h"
#include "types.h"
#include "variable.h"

namespace paso::model {

class IO;

// Cells of an engine's that the program fills. Its handle is stale once the step ends.
class Span : public Handled {
public:
    static constexpr Kind kind = Kind::Span;

    Span(void *cells, size_t count) : Handled(kind), data(cells), size(count) {}

    void *const data;
    const size_t size; // In elements.
};

// A block that the Inline engine's reader has asked for.
class Loan : public Handled {
public:
    static constexpr Kind kind = Kind::Loan;

    Loan() : Handled(kind) {}

    // The writer's own memory. It is null until the Get is performed.
    const void *data = nullptr;
};

// An open dataset. Each kind of engine overrides what it can do, and the rest throws.
class Engine : public Handled {
public:
    static constexpr Kind kind = Kind::Engine;

    virtual ~Engine() = default;

    IO &io() const noexcept { return io_; }
    const std::string &name() const noexcept { return name_; }
    // Returns ADIOS2's name of it, such as "BP5Writer".
    const std::string &type() const noexcept { return type_; }
    Mode openMode() const noexcept { return mode_; }
    bool isWriter() const noexcept { return mode_ == Mode::Write || mode_ == Mode::Append; }

    StepStatus beginStep();
    // A negative timeout waits for ever.
    virtual StepStatus beginStep(StepMode mode, float timeoutSeconds) = 0;
    virtual void endStep() = 0;
    virtual size_t currentStep() = 0;
    bool betweenStepPairs() const noexcept { return inStep_; }
    virtual size_t steps();

    // Finds the variable of a Put or a Get by name, or throws. Type None matches any.
    Variable &variable(std::string_view name, DataType type);

    void put(Variable &variable, const void *data, Mode launch);
    // Fills the span with the element at initial, unless that is null.
    Span &putSpan(Variable &variable, const void *initial);
    virtual void performPuts();
    virtual void performDataWrite() {}
    virtual void flush();
    virtual size_t bufferedBytes();

    // To fill a vector, resize it to the variable's selectionSize first.
    void get(Variable &variable, void *data, Mode launch);
    void get(Variable &variable, const Selection &selection, void *data, Mode launch);
    // Is get into a single element, and throws for an array.
    void getValue(Variable &variable, void *datum);
    virtual void performGets();
    // Of the Inline engine, these give the writer's own memory: its selected block, and its last.
    virtual const Loan &borrowSelectedBlock(Variable &variable, Mode launch);
    virtual const void *lastBlockData(Variable &variable);

    virtual void blocks(Variable &variable, size_t step, BlockSink &sink);
    virtual void allStepsBlocks(Variable &variable, BlockSink &sink);
    virtual std::vector<size_t> absoluteSteps(Variable &variable);

    // Finishes the dataset and destroys the engine, even if it throws.
    void close();

protected:
    Engine(IO &io, std::string name, std::string type, Mode mode);

    // These are called with arguments that have passed the checks common to all engines.
    virtual void write(Variable &variable, const void *data, bool deferred);
    virtual Span &reserve(Variable &variable);
    virtual void read(Variable &variable, const Selection &selection, void *data, bool deferred);
    virtual void finish() = 0;

    [[noreturn]] void throwLacks(const char *call) const;
    // Throws Error, for a call that comes at the wrong time.
    template <class Error>
    [[noreturn]] void throwOutOfOrder(const char *problem) const {
        throw Error(redacted(name_) + ": " + problem);
    }

    bool inStep_ = false;

private:
    void checkPut(Variable &variable) const;

    IO &io_;
    std::string name_;
    std::string type_;
    Mode mode_;
};

} // namespace paso::model
