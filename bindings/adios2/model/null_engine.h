#pragma once

#include <deque>
#include <stdexcept>

#include "engine.h"

namespace paso::model {

// The engine that throws away what is put, and has no steps to read.
class NullEngine : public Engine {
public:
    NullEngine(IO &io, const std::string &name, Mode mode)
        : Engine(io, name, mode == Mode::Write || mode == Mode::Append ? "NullWriter" : "NullReader", mode) {}

    StepStatus beginStep(StepMode /*mode*/, float /*timeoutSeconds*/) override {
        if (inStep_ && isWriter()) {
            throwOutOfOrder<std::runtime_error>("BeginStep was called in a step; call EndStep first");
        }
        inStep_ = true;
        stepsBegun_++;
        return isWriter() ? StepStatus::OK : StepStatus::EndOfStream;
    }

    void endStep() override {
        if (!inStep_) {
            throwOutOfOrder<std::runtime_error>("EndStep was called with no step; call BeginStep first");
        }
        inStep_ = false;
        spans_.clear();
        spanCells_.clear();
    }

    // ADIOS2's writer counts from 1 here, and its reader from 0.
    size_t currentStep() override { return isWriter() ? stepsBegun_ : stepsBegun_ - 1; }
    size_t steps() override { return 0; }
    void performPuts() override {}
    void performGets() override {}
    void flush() override {}
    void blocks(Variable & /*variable*/, size_t /*step*/, BlockSink & /*sink*/) override {}
    void allStepsBlocks(Variable & /*variable*/, BlockSink & /*sink*/) override {}

private:
    void write(Variable & /*variable*/, const void * /*data*/, bool /*deferred*/) override {}
    void read(Variable & /*variable*/, const Selection & /*selection*/, void * /*data*/, bool /*deferred*/) override {}
    void finish() override {}

    Span &reserve(Variable &variable) override {
        const Dims &count = variable.selection().count;
        std::vector<char> &cells = spanCells_.emplace_back(cellCount(count, variable.elementSize()));
        return spans_.emplace_back(cells.data(), cellCount(count));
    }

    size_t stepsBegun_ = 0;
    std::deque<Span> spans_;
    std::deque<std::vector<char>> spanCells_;
};

} // namespace paso::model
