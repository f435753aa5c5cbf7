#include "stream.h"

#include <stdexcept>
#include <utility>

#include "errors.h"

namespace paso::model {

Stream::Stream(std::string name, Mode mode, Ranks ranks, const Settings &settings)
    : name_(std::move(name)), mode_(mode), adios_(settings.configFile, std::move(ranks), "C++"),
      io_(adios_.declareIO(settings.io.empty() ? redacted(name_) : settings.io)) {
    if (!settings.engineType.empty()) {
        io_.setEngine(settings.engineType);
    }
    if (mode == Mode::Read || mode == Mode::ReadRandomAccess) {
        engine();
    }
}

Engine &Stream::engine() {
    if (closed_) {
        throw std::invalid_argument("fstream \"" + redacted(name_) + "\" has been closed");
    }
    if (engine_ == nullptr) {
        engine_ = &io_.open(name_, mode_);
    }
    return *engine_;
}

Engine &Stream::engineInStep() {
    if (!engine().betweenStepPairs()) {
        engine_->beginStep();
    }
    return *engine_;
}

void Stream::close() {
    closed_ = true;
    if (engine_ != nullptr) {
        std::exchange(engine_, nullptr)->close();
    }
}

bool Stream::nextStep() {
    if (engine().betweenStepPairs()) {
        engine_->endStep();
    }
    hasStepped_ = true;
    return engine_->beginStep() == StepStatus::OK;
}

void Stream::endStep() {
    if (engine_ == nullptr || !engine_->betweenStepPairs()) {
        throw std::invalid_argument("fstream \"" + redacted(name_) +
                                    "\" has no step to end: a write may have ended it already");
    }
    engine_->endStep();
}

size_t Stream::currentStep() {
    return hasStepped_ ? engine().currentStep() : 0;
}

size_t Stream::steps() {
    return engine_ == nullptr ? 0 : engine_->steps();
}

void Stream::write(const std::string &name, DataType type, const void *data, const Dims &shape, const Dims &start,
                   const Dims &count, const adios2::vParams &operations) {
    Variable *variable = io_.inquireVariable(name, type);
    if (variable == nullptr) {
        variable = &io_.defineVariable(name, type, shape, start, count, false);
    } else if (!variable->isValue()) {
        if (!shape.empty()) {
            variable->setShape(shape);
        }
        if (!count.empty()) {
            variable->setSelection(start, count);
        }
    }
    if (!operations.empty()) {
        variable->removeOperations();
    }
    for (const auto &[operatorType, parameters] : operations) {
        variable->addOperation(operatorType, parameters);
    }
    engineInStep().put(*variable, data, Mode::Sync);
}

void Stream::writeAttribute(const std::string &name, const AttributeData &data, const std::string &variable,
                            const std::string &separator) {
    io_.defineAttribute(name, data, variable, separator, false);
    engineInStep();
}

Variable *Stream::select(const std::string &name, DataType type, const Part &part) {
    Variable *variable = io_.inquireVariable(name, type);
    if (variable == nullptr) {
        return nullptr;
    }
    if (variable->shapeID() == ShapeID::LocalArray) {
        variable->setBlockSelection(part.block);
    } else if (part.block != 0) {
        throw std::invalid_argument("fstream::read: variable \"" + name +
                                    "\" is not a local array, so it has no block " + std::to_string(part.block));
    }
    if (part.box) {
        variable->setSelection(part.box->first, part.box->second);
    }
    if (part.steps) {
        variable->setStepSelection(part.steps->first, part.steps->second);
    }
    return variable;
}

void Stream::read(Variable &variable, void *data) {
    try {
        engine().get(variable, data, Mode::Sync);
    } catch (const std::logic_error &refusal) {
        // Programs expect this type of every read that fails.
        throw std::runtime_error(refusal.what());
    }
}

} // namespace paso::model
