#include "writer.h"

#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <utility>

#include "errors.h"
#include "io.h"
#include "library.h"
#include "text.h"

namespace paso::model {
namespace {

const char *writerType(const Settings &settings) {
    if (settings.isEngine("sst")) {
        return "SstWriter";
    }
    if (settings.isEngine("bp4") || settings.isEngine("filestream")) {
        return "BP4Writer";
    }
    return settings.isEngine("bp3") ? "BP3Writer" : "BP5Writer";
}

// Reads the parameter, which is a number of bytes or one such as "16Kb".
size_t minDeferredSize(const Settings &settings) {
    const std::string text = lowerCase(settings.parameter("mindeferredsize").value_or("4mb"));
    char *unit = nullptr;
    const size_t number = std::strtoull(text.c_str(), &unit, 10);
    switch (unit[std::strspn(unit, " ")]) {
    case 'k':
        return number << 10;
    case 'm':
        return number << 20;
    case 'g':
        return number << 30;
    default:
        return number;
    }
}

bool isPlain(Variable &variable) {
    return variable.selection().memoryCount.empty() && variable.operations().empty();
}

size_t blockSize(Variable &variable) {
    return cellCount(variable.selection().count, variable.elementSize());
}

bool isOnHost(const Variable &variable, const void *data) {
    paso_memory memory = toPaso(variable.memorySpace());
    if (memory == PASO_DETECT_MEMORY && data != nullptr) {
        check(paso_memory_of(data, &memory));
    }
    return memory != PASO_DEVICE_MEMORY;
}

} // namespace

Writer::Writer(IO &io, const std::string &name, Mode mode, const Settings &settings, const Ranks &ranks)
    : Engine(io, name, writerType(settings), mode), isStream_(settings.isEngine("sst")),
      hasOldRules_(!isStream_ && type() != "BP5Writer"), hasOtherRanks_(ranks && ranks->size > 1),
      isFirstRank_(!ranks || ranks->rank == 0), minDeferredSize_(minDeferredSize(settings)) {
    dataset_ = settings.open(name, mode == Mode::Append && !isStream_ ? PASO_APPEND : PASO_WRITE, ranks);
}

// A program that only forgets Close has a whole dataset, as with ADIOS2. In every other case its readers
// learn that the writer gave up. Ranks cannot close together here: they may not all come, or MPI may be finalized.
Writer::~Writer() {
    if (dataset_ == 0) {
        return;
    }
    const bool isWhole = !inStep_ && std::uncaught_exceptions() == 0;
    const auto closeWhole = hasOtherRanks_ ? paso_close_alone : paso_close;
    const paso_status status = isWhole ? closeWhole(dataset_) : paso_abandon(dataset_);
    if (status == PASO_INVALID) {
        return; // This is a forked child, and the dataset is its parent's.
    }
    if (status != PASO_OK && isWhole) {
        warn(paso_error());
    } else if (inStep_) {
        warn(name() + " was never closed, and its unfinished step is lost");
    } else if (isFirstRank_) {
        warn(name() + " was never closed");
    }
}

StepStatus Writer::beginStep(StepMode /*mode*/, float /*timeoutSeconds*/) {
    if (inStep_ && !hasOldRules_) {
        throwOutOfOrder<std::logic_error>("BeginStep was called in a step; call EndStep first");
    }
    needStep();
    return StepStatus::OK;
}

void Writer::needStep() {
    if (inStep_) {
        return;
    }
    check(paso_begin_step(dataset_, PASO_NO_TIMEOUT, nullptr));
    inStep_ = true;
    stepsBegun_++;
}

void Writer::endStep() {
    if (!inStep_ && !hasOldRules_) {
        throwOutOfOrder<std::logic_error>("EndStep was called with no step; call BeginStep first");
    }
    needStep();
    const std::string refusal = attributeSender_.send(dataset_, io().currentAttributes());

    // A put that fails here spoils the step, so paso_end_step reports it, and on all ranks.
    for (Output *output : reshaped_) {
        static_cast<void>(output->storeFinalShape());
    }
    reshaped_.clear();
    static_cast<void>(waiting_.perform(true));
    spans_.clear();
    inStep_ = false;
    check(paso_end_step(dataset_));
    if (!refusal.empty()) {
        throw std::invalid_argument(refusal + "; the step was stored without that attribute");
    }
}

size_t Writer::nextStepOfDataset() const {
    paso_dataset_info info = {};
    check(paso_describe_dataset(dataset_, &info));
    return static_cast<size_t>(info.current_step);
}

size_t Writer::currentStep() {
    // Between steps, ADIOS2's stream gives the last one, and its file the next.
    return nextStepOfDataset() - (isStream_ && !inStep_ ? 1 : 0);
}

Output &Writer::outputOf(Variable &variable) {
    if (variable.lastWriter_ == handle()) {
        return *variable.output_;
    }
    auto place = outputs_.find(variable.name());
    if (place == outputs_.end()) {
        auto output = std::make_unique<Output>(dataset_, variable);
        const std::string_view name = output->name();
        place = outputs_.emplace(name, std::move(output)).first;
    }
    place->second->checkSameDefinition(variable);
    variable.lastWriter_ = handle();
    variable.output_ = place->second.get();
    return *variable.output_;
}

Output &Writer::admit(Variable &variable) {
    if (isStream_ && !inStep_) {
        throwOutOfOrder<std::logic_error>("a stream takes a Put only between BeginStep and EndStep");
    }
    if (variable.operations().size() > 1 && !hasOldRules_ && !variable.isValue()) {
        throw std::logic_error("variable \"" + variable.name() + "\": it has several operators, and BP5 takes one");
    }
    Output &output = outputOf(variable);
    output.admit(variable, inStep_ ? stepsBegun_ : stepsBegun_ + 1);
    needStep();
    return output;
}

bool Writer::waitsUntilPerformed(Variable &variable, const void *data) const {
    if (isStream_ || variable.isValue()) {
        return false;
    }
    if (!hasOldRules_ && (!isPlain(variable) || blockSize(variable) < minDeferredSize_)) {
        return false;
    }
    return isOnHost(variable, data);
}

// BP5 numbers blocks in the order of their Puts, so none may pass those that wait. BP4 numbers them as it reads them.
bool Writer::mustFollowWaiting(const Output &output) const {
    return output.waitingPuts > 0 && !hasOldRules_;
}

void Writer::write(Variable &variable, const void *data, bool deferred) {
    variable.noteMemory(data);
    Output &output = admit(variable);
    if (deferred && waitsUntilPerformed(variable, data)) {
        waiting_.add(output, variable, data);
        return;
    }
    if (mustFollowWaiting(output)) {
        if (isPlain(variable) && isOnHost(variable, data)) {
            waiting_.addCopy(output, variable, data);
            return;
        }
        waiting_.reservePlaces(output);
    }
    check(output.put(variable.selection(), variable.memorySpace(), data, false));
}

Span &Writer::reserve(Variable &variable) {
    if (variable.isValue()) {
        refuse(variable.name(), "a single value has no span");
    }
    Output &output = admit(variable);
    if (output.isCompressed()) {
        refuse(variable.name(), "it was compressed before, so it has no span");
    }
    if (mustFollowWaiting(output)) {
        waiting_.reservePlaces(output);
    }
    const Selection &selection = variable.selection();
    return spans_.emplace_back(output.span(selection), cellCount(selection.count));
}

void Writer::noteShape(Output &output, const Dims &shape) {
    if (inStep_ && output.reshape(shape, stepsBegun_)) {
        reshaped_.push_back(&output);
    }
}

void Writer::performPuts() {
    check(waiting_.perform(false));
}

void Writer::performDataWrite() {
    if (isStream_ || hasOldRules_) {
        return;
    }
    // It is collective, and so it starts the step on the ranks that have put nothing.
    needStep();
    const paso_status status = waiting_.perform(true);
    check(paso_flush(dataset_));
    check(status);
}

size_t Writer::bufferedBytes() {
    throwUnsupported("DebugGetDataBufferSize: it has no such buffer");
}

void Writer::finish() {
    // ADIOS2 gives a file that has no step an empty one, which carries its attributes.
    if (!isStream_ && !inStep_ && nextStepOfDataset() == 0) {
        needStep();
    }
    std::exception_ptr failure;
    if (inStep_) {
        try {
            endStep();
        } catch (...) {
            failure = std::current_exception();
        }
    } else if (isFirstRank_ && attributeSender_.hasUnsent(io().attributes_)) {
        warn(name() + ": the attributes that were defined after its last step are not stored");
    }
    const paso_status status = paso_close(std::exchange(dataset_, 0));
    if (failure) {
        std::rethrow_exception(failure);
    }
    check(status);
}

} // namespace paso::model
