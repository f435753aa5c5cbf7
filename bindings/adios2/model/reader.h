#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>

#include "attributes.h"
#include "engine.h"
#include "settings.h"
#include "steps_ahead.h"
#include "stored_variable.h"

namespace paso::model {

// The reader of a file or a stream, over libpaso. It asks for a variable or the attributes only when
// the program does, so BeginStep does nothing for each.
//
// It shows the IO all steps until its first BeginStep, and from then on the latest step.
// Threads may inquire and get side by side.
class Reader : public Engine {
public:
    static std::unique_ptr<Reader> open(IO &io, const std::string &name, Mode mode, const Settings &settings,
                                        const Ranks &ranks, Attributes &attributes);
    ~Reader() override;

    StepStatus beginStep(StepMode mode, float timeoutSeconds) override;
    void endStep() override;
    size_t currentStep() override { return step_; }
    size_t steps() override;
    void performGets() override;
    void blocks(Variable &variable, size_t step, BlockSink &sink) override;
    void allStepsBlocks(Variable &variable, BlockSink &sink) override;
    std::vector<size_t> absoluteSteps(Variable &variable) override;

    // For the IO.

    // BP5 shows nothing before the first BeginStep of Mode::Read. This shows all steps, as BP4 does,
    // and tells whether that changes anything.
    bool showAllSteps();
    StoredVariable *findVariable(std::string_view name);
    void appendVariables(std::vector<Variable *> &variables);
    // Tells the variables their steps and bounds, which is quicker than that each asks. It leaves failures to them.
    void summarizeVariables();
    // What the program removes from the IO comes back with the next step.
    void hideVariable(const std::string &name);
    void hideAllVariables() noexcept { hidesAll_ = !showsNothing(); }
    // Brings the IO's attributes up to date, from now on at each step.
    void followAttributes();
    // Passes over the attributes that are not in the IO yet.
    void skipAttributes() noexcept;

    // For its variables.

    paso_dataset dataset() const noexcept { return dataset_; }
    // It changes whenever another step is shown.
    size_t epoch() const noexcept { return epoch_; }
    bool showsOneStep() const noexcept { return epoch_ > 0; }
    // Tells whether the program expects what ADIOS2 does for BP4 and BP3.
    bool hasOldRules() const noexcept { return hasOldRules_; }
    // Tells whether what is shown stays the same until the epoch changes.
    bool isSettled() const noexcept { return isRandomAccess_ || inStep_; }
    bool isFileStream() const { return settings_.isEngine("filestream"); }
    bool reversesAxes() const noexcept { return reversesAxes_; }
    // Selects the step that is shown or, if all are, some of those that have a variable.
    paso_selection selectSteps(size_t first, size_t count) const;
    // Selects the step that is shown, or all.
    paso_selection selectShown() const;
    std::recursive_mutex &mutex() noexcept { return mutex_; }
    // Is StepsAhead::find, and needs the mutex. Bounds go by the dataset's steps, and the rest by the variable's.
    const paso_step_info *stepAhead(paso_variable variable, size_t step, paso_detail detail);

private:
    Reader(IO &io, const std::string &name, Mode mode, const Settings &settings, const Ranks &ranks,
           Attributes &attributes, paso_dataset dataset, const paso_dataset_info &info);

    void read(Variable &variable, const Selection &selection, void *data, bool deferred) override;
    void finish() override;

    void reopenForSteps();
    void performDeferred();
    StepStatus statusOfNoStep(paso_status status);
    bool showsNothing() const noexcept;
    bool isHidden(std::string_view name) const;
    StoredVariable &adopt(const paso_variable_info &info, paso_variable id);
    StoredVariable &own(Variable &variable);
    void fetchAttributes();

    Settings settings_;
    Ranks ranks_;
    Attributes &attributes_;
    paso_dataset dataset_;
    bool isStream_;
    bool hasOldRules_;
    bool reversesAxes_;
    bool isRandomAccess_;
    bool showsAllAtFirst_;
    // Under BP4's rules a selection lasts from step to step. Under BP5's each step has new variables.
    bool keepsSelections_;
    bool hasReportedDeath_ = false;

    size_t step_ = 0;
    size_t epoch_ = 0;
    std::atomic<bool> hasDeferredGets_{false};

    std::recursive_mutex mutex_;
    std::unordered_map<std::string_view, std::unique_ptr<StoredVariable>> variables_;
    std::set<std::string, std::less<>> hidden_;
    bool hidesAll_ = false;
    size_t summarizedEpoch_ = noStep;
    // Names that are not in what is shown. Programs try each with type after type, and a failure in libpaso is slow.
    std::set<std::string, std::less<>> absent_;

    // One for each paso_detail.
    StepsAhead stepsAhead_[3] = {{PASO_SHAPE_ONLY, PASO_VARIABLE_STEPS},
                                 {PASO_WITH_BOUNDS, PASO_DATASET_STEPS},
                                 {PASO_WITH_BLOCKS, PASO_VARIABLE_STEPS}};

    bool followsAttributes_;
    size_t attributesEpoch_ = noStep;
    size_t firstUnfetchedStep_ = 0;
};

} // namespace paso::model
