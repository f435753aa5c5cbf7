// The Inline engine: a writer and a reader in one IO that take turns, where the reader sees the writer's own memory.
#pragma once

#include <deque>
#include <unordered_map>

#include "engine.h"

namespace paso::model {

// What the writer has put since its latest BeginStep. It lasts as long as either end.
class InlineStep {
public:
    struct Put {
        Dims start;
        Dims count;
        size_t size = 0; // In bytes.
        bool isValue = false;
        Element value;
        // The program's memory or, after PerformPuts and for a span, that of copy.
        const void *data = nullptr;
        std::vector<char> copy;
        Loan loan;
    };

    // Forgets the Puts, and keeps their memory for the next.
    void clear() noexcept { round_++; }
    Put &add(Variable &variable);
    size_t putCount(const Variable &variable) const;
    // Throws if there is no such Put.
    Put &put(const Variable &variable, size_t number);

    size_t number = noStep;
    bool writerIsInside = false;
    bool readerIsInside = false;

private:
    struct Puts {
        std::deque<Put> list;
        size_t used = 0;
        size_t round = 0;
        DataType type = DataType::None;
    };

    std::unordered_map<std::string, Puts> byName_;
    size_t round_ = 0;
};

class InlineEngine : public Engine {
public:
    const std::shared_ptr<InlineStep> &step() const noexcept { return step_; }
    size_t currentStep() override { return step_->number; }

protected:
    InlineEngine(IO &io, const std::string &name, const char *type, Mode mode, std::shared_ptr<InlineStep> step)
        : Engine(io, name, type, mode), step_(std::move(step)) {}

    void checkInStep(bool expected) const;

    std::shared_ptr<InlineStep> step_;
};

class InlineWriter : public InlineEngine {
public:
    InlineWriter(IO &io, const std::string &name, std::shared_ptr<InlineStep> step)
        : InlineEngine(io, name, "InlineWriter", Mode::Write, std::move(step)) {}

    StepStatus beginStep(StepMode mode, float timeoutSeconds) override;
    void endStep() override;
    void performPuts() override;
    void flush() override {}

private:
    void write(Variable &variable, const void *data, bool deferred) override;
    Span &reserve(Variable &variable) override;
    void finish() override;
    InlineStep::Put &add(Variable &variable);

    std::vector<InlineStep::Put *> borrowed_;
    std::deque<Span> spans_;
    // Without BeginStep, PerformPuts is what ends a round of Puts.
    bool roundIsOver_ = false;
};

class InlineReader : public InlineEngine {
public:
    InlineReader(IO &io, const std::string &name, std::shared_ptr<InlineStep> step)
        : InlineEngine(io, name, "InlineReader", Mode::Read, std::move(step)) {}

    StepStatus beginStep(StepMode mode, float timeoutSeconds) override;
    void endStep() override;
    void performGets() override;
    const Loan &borrowSelectedBlock(Variable &variable, Mode launch) override;
    const void *lastBlockData(Variable &variable) override;
    void blocks(Variable &variable, size_t step, BlockSink &sink) override;
    void allStepsBlocks(Variable & /*variable*/, BlockSink & /*sink*/) override {}

private:
    void read(Variable &variable, const Selection &selection, void *data, bool deferred) override;
    void finish() override { step_->readerIsInside = false; }
    const InlineStep::Put &lastPut(const Variable &variable) const;

    std::vector<InlineStep::Put *> wanted_;
};

} // namespace paso::model
