// A reader's steps, from Open to Close.

#include "reader.h"

#include <stdexcept>
#include <utility>

#include "errors.h"
#include "get.h"
#include "text.h"

namespace paso::model {
namespace {

bool isFormat(const paso_dataset_info &info, std::string_view format) {
    return info.format == format;
}

const char *readerType(const Settings &settings, const paso_dataset_info &info) {
    if (isFormat(info, "SST")) {
        return "SstReader";
    }
    if (isFormat(info, "BP4") || settings.isEngine("bp4")) {
        return "BP4Reader";
    }
    return isFormat(info, "BP3") || settings.isEngine("bp3") ? "BP3Reader" : "BP5Reader";
}

bool isOn(const std::optional<std::string> &parameter) {
    const std::string value = lowerCase(parameter.value_or(""));
    return value == "true" || value == "on" || value == "yes";
}

} // namespace

std::unique_ptr<Reader> Reader::open(IO &io, const std::string &name, Mode mode, const Settings &settings,
                                     const Ranks &ranks, Attributes &attributes) {
    if (settings.isEngine("sst")) {
        mode = Mode::Read;
    }
    const paso_dataset dataset = settings.open(name, mode == Mode::Read ? PASO_READ : PASO_READ_RANDOM_ACCESS, ranks);
    try {
        paso_dataset_info info = {};
        check(paso_describe_dataset(dataset, &info));
        return std::unique_ptr<Reader>(new Reader(io, name, mode, settings, ranks, attributes, dataset, info));
    } catch (...) {
        paso_abandon(dataset);
        throw;
    }
}

Reader::Reader(IO &io, const std::string &name, Mode mode, const Settings &settings, const Ranks &ranks,
               Attributes &attributes, paso_dataset dataset, const paso_dataset_info &info)
    : Engine(io, name, readerType(settings, info), mode), settings_(settings), ranks_(ranks), attributes_(attributes),
      dataset_(dataset) {
    isStream_ = isFormat(info, "SST");
    hasOldRules_ = !isStream_ && type() != "BP5Reader";
    reversesAxes_ = (info.column_major != 0) != settings.columnMajor;
    isRandomAccess_ = mode == Mode::ReadRandomAccess;
    showsAllAtFirst_ = isRandomAccess_ || (hasOldRules_ && !isOn(settings.parameter("streamreader")));
    keepsSelections_ = hasOldRules_;
    // A stream's step cannot be asked once it has ended.
    followsAttributes_ = isStream_;
}

Reader::~Reader() {
    if (dataset_ != 0) {
        paso_abandon(dataset_);
    }
}

StepStatus Reader::beginStep(StepMode mode, float timeoutSeconds) {
    if (isRandomAccess_ && !hasOldRules_) {
        throwOutOfOrder<std::logic_error>("BeginStep is for Mode::Read, and this is Mode::ReadRandomAccess");
    }
    if (inStep_) {
        throwOutOfOrder<std::logic_error>("BeginStep was called in a step; call EndStep first");
    }
    if (mode != StepMode::Read) {
        throwOutOfOrder<std::invalid_argument>("a reader's BeginStep takes only StepMode::Read");
    }
    performDeferred();
    if (isRandomAccess_) {
        reopenForSteps();
    }

    size_t step = 0;
    const paso_status status = paso_begin_step(dataset_, timeoutSeconds < 0 ? PASO_NO_TIMEOUT : timeoutSeconds, &step);
    if (status != PASO_OK) {
        return statusOfNoStep(status);
    }
    if (!showsOneStep() || step < firstUnfetchedStep_) {
        firstUnfetchedStep_ = 0;
    }
    inStep_ = true;
    step_ = step;
    epoch_++;
    hidesAll_ = false;
    hidden_.clear();
    absent_.clear();
    if (isStream_ && epoch_ == 1) {
        paso_dataset_info info = {};
        check(paso_describe_dataset(dataset_, &info));
        reversesAxes_ = (info.column_major != 0) != settings_.columnMajor;
    }
    if (followsAttributes_) {
        fetchAttributes();
    }
    return StepStatus::OK;
}

// For BP4 and BP3, ADIOS2 has only one mode of reading.
void Reader::reopenForSteps() {
    const paso_dataset stepwise = settings_.open(name(), PASO_READ, ranks_);
    const paso_status status = paso_close(std::exchange(dataset_, stepwise));
    isRandomAccess_ = false;
    for (const auto &entry : variables_) {
        entry.second->forgetDataset();
    }
    check(status);
}

StepStatus Reader::statusOfNoStep(paso_status status) {
    if (status == PASO_NOT_READY) {
        return StepStatus::NotReady;
    }
    if (status == PASO_END_OF_STREAM) {
        return StepStatus::EndOfStream;
    }
    // Most programs leave their loop without a word at any status but OK, so this one is also printed.
    // A program that asks again would never leave, and gets an exception.
    if (status == PASO_WRITER_DIED && !std::exchange(hasReportedDeath_, true)) {
        warn(paso_error());
        return StepStatus::OtherError;
    }
    throwFailure(status);
}

void Reader::endStep() {
    if (!inStep_) {
        throwOutOfOrder<std::logic_error>("EndStep was called with no step; a BeginStep must return OK first");
    }
    inStep_ = false;
    hasDeferredGets_ = false;
    check(paso_end_step(dataset_));
}

size_t Reader::steps() {
    paso_dataset_info info = {};
    check(paso_describe_dataset(dataset_, &info));
    return info.steps;
}

paso_selection Reader::selectSteps(size_t first, size_t count) const {
    if (showsOneStep()) {
        return selectShown();
    }
    paso_selection selection = {};
    selection.numbering = PASO_VARIABLE_STEPS;
    selection.first_step = static_cast<std::int64_t>(std::min<size_t>(first, INT64_MAX));
    selection.step_count = count;
    return selection;
}

paso_selection Reader::selectShown() const {
    paso_selection selection = {};
    if (inStep_ || isRandomAccess_) {
        return selection;
    }
    if (showsOneStep()) {
        selection.first_step = static_cast<std::int64_t>(step_);
        selection.step_count = 1;
        return selection;
    }
    paso_dataset_info info = {};
    check(paso_describe_dataset(dataset_, &info));
    selection.step_count = info.steps;
    return selection;
}

const paso_step_info *Reader::stepAhead(paso_variable variable, size_t step, paso_detail detail) {
    return isRandomAccess_ && !hasOldRules_ ? stepsAhead_[detail].find(variable, step) : nullptr;
}

void Reader::read(Variable &variable, const Selection &selection, void *data, bool deferred) {
    StoredVariable &stored = own(variable);
    // As in ADIOS2, a value is read at once, and the Sync Get of an array performs the deferred ones too.
    if (stored.holdsValues()) {
        deferred = false;
    } else if (!deferred) {
        performDeferred();
    }
    getCells(stored, variable, selection, data, deferred);
    // ADIOS2 has taken the selection by the time that it looks at the memory, so the layout counts only for later ones.
    variable.noteMemory(data);
    if (deferred) {
        hasDeferredGets_.store(true, std::memory_order_relaxed);
    }
}

void Reader::performGets() {
    check(paso_perform(dataset_));
}

// Is performGets, with no call into libpaso if nothing was deferred.
void Reader::performDeferred() {
    if (hasDeferredGets_.load(std::memory_order_relaxed) && hasDeferredGets_.exchange(false)) {
        performGets();
    }
}

void Reader::blocks(Variable &variable, size_t step, BlockSink &sink) {
    own(variable).blocks(step, sink);
}

void Reader::allStepsBlocks(Variable &variable, BlockSink &sink) {
    own(variable).allStepsBlocks(sink);
}

std::vector<size_t> Reader::absoluteSteps(Variable &variable) {
    return own(variable).absoluteSteps();
}

void Reader::finish() {
    // The attributes stay in the IO after Close. Damage to those that nobody has asked for is no reason to fail.
    try {
        fetchAttributes();
    } catch (const std::runtime_error &failure) {
        warn(failure.what());
    }
    check(paso_close(std::exchange(dataset_, 0)));
}

} // namespace paso::model
