#pragma once

#include <deque>
#include <unordered_map>

#include "attribute_sender.h"
#include "engine.h"
#include "output.h"
#include "settings.h"
#include "waiting_puts.h"

namespace paso::model {

// The writer of a file or a stream, over libpaso.
//
// Programs depend on when ADIOS2 reads the memory of a deferred Put: some reuse it at once, and some
// fill it afterwards. So this writer reads it at the same time, with no copy:
//
//   SST        at once
//   BP5        at PerformPuts or EndStep if it is a plain array of MinDeferredSize bytes or more, and else at once
//   BP4, BP3   at PerformPuts or EndStep if it is an array. FileStream is BP4 in ADIOS2
//
// A GPU's memory is always read at once.
class Writer : public Engine {
public:
    Writer(IO &io, const std::string &name, Mode mode, const Settings &settings, const Ranks &ranks);
    ~Writer() override;

    StepStatus beginStep(StepMode mode, float timeoutSeconds) override;
    void endStep() override;
    size_t currentStep() override;
    void performPuts() override;
    void performDataWrite() override;
    // Each step is in the dataset once it has ended, so there is nothing to flush.
    void flush() override {}
    size_t bufferedBytes() override;

    // ADIOS2 stores the shape that an array has when the step ends.
    void noteShape(Output &output, const Dims &shape);
    AttributeSender &attributeSender() noexcept { return attributeSender_; }

private:
    void write(Variable &variable, const void *data, bool deferred) override;
    Span &reserve(Variable &variable) override;
    void finish() override;

    void needStep();
    Output &outputOf(Variable &variable);
    Output &admit(Variable &variable);
    bool waitsUntilPerformed(Variable &variable, const void *data) const;
    bool mustFollowWaiting(const Output &output) const;
    size_t nextStepOfDataset() const;

    paso_dataset dataset_ = 0;
    bool isStream_;
    bool hasOldRules_;
    bool hasOtherRanks_;
    bool isFirstRank_;
    size_t minDeferredSize_;
    // It counts the steps that were begun, stored or not.
    size_t stepsBegun_ = 0;

    std::unordered_map<std::string_view, std::unique_ptr<Output>> outputs_;
    std::vector<Output *> reshaped_;
    WaitingPuts waiting_;
    std::deque<Span> spans_;
    AttributeSender attributeSender_;
};

} // namespace paso::model
