#include "engine.h"

#include <algorithm>
#include <stdexcept>

#include "errors.h"
#include "io.h"
#include "numbers.h"

namespace paso::model {
namespace {

bool isDeferred(const Variable &variable, Mode launch) {
    if (launch != Mode::Deferred && launch != Mode::Sync) {
        refuse(variable.name(), "the launch mode must be Deferred or Sync");
    }
    return launch == Mode::Deferred;
}

} // namespace

Engine::Engine(IO &io, std::string name, std::string type, Mode mode)
    : Handled(kind), io_(io), name_(std::move(name)), type_(std::move(type)), mode_(mode) {}

StepStatus Engine::beginStep() {
    return beginStep(isWriter() ? StepMode::Append : StepMode::Read, -1.0F);
}

Variable &Engine::variable(std::string_view name, DataType type) {
    Variable *found = io_.inquireVariable(name, type);
    if (found == nullptr) {
        const std::string ofType = type == DataType::None ? "" : std::string(" of type ") + typeName(type);
        refuse(std::string(name), "IO \"" + io_.name() + "\" has no such variable" + ofType);
    }
    return *found;
}

void Engine::checkPut(Variable &variable) const {
    if (!isWriter()) {
        refuse(variable.name(), "Put needs a writer, and " + redacted(name_) + " is open for reading");
    }
    if (!variable.isValue() && variable.selection().count.empty()) {
        refuse(variable.name(), "it has no count yet; give one to DefineVariable or SetSelection");
    }
}

void Engine::put(Variable &variable, const void *data, Mode launch) {
    checkPut(variable);
    if (data == nullptr && cellCount(variable.selection().count) > 0) {
        refuse(variable.name(), "the pointer given to Put is null");
    }
    write(variable, data, isDeferred(variable, launch));
}

Span &Engine::putSpan(Variable &variable, const void *initial) {
    checkPut(variable);
    if (!variable.operations().empty()) {
        refuse(variable.name(), "a span cannot be compressed; remove its operations, or Put it from memory");
    }
    if (variable.type() == DataType::String) {
        refuse(variable.name(), "a string has no span");
    }
    Span &span = reserve(variable);
    if (initial != nullptr) {
        withNumberType(variable.type(), [&](auto number) {
            std::memcpy(&number, initial, sizeof number);
            std::fill_n(static_cast<decltype(number) *>(span.data), span.size, number);
        });
    }
    return span;
}

void Engine::get(Variable &variable, void *data, Mode launch) {
    get(variable, variable.selection(), data, launch);
}

void Engine::get(Variable &variable, const Selection &selection, void *data, Mode launch) {
    if (isWriter()) {
        refuse(variable.name(), "Get needs a reader, and " + redacted(name_) + " is open for writing");
    }
    if (data == nullptr && variable.selectionSize(selection) > 0) {
        refuse(variable.name(), "the pointer given to Get is null");
    }
    read(variable, selection, data, isDeferred(variable, launch));
}

void Engine::getValue(Variable &variable, void *datum) {
    const Selection &selection = variable.selection();
    if (!variable.isValue()) {
        refuse(variable.name(), "it is an array, so Get needs a pointer or a vector");
    }
    if (variable.origin() != nullptr && variable.selectionSize(selection) > 1) {
        refuse(variable.name(), "several values are selected, so Get needs a pointer or a vector");
    }
    get(variable, selection, datum, Mode::Sync);
}

void Engine::close() {
    try {
        finish();
    } catch (...) {
        io_.destroy(*this);
        throw;
    }
    io_.destroy(*this);
}

void Engine::throwLacks(const char *call) const {
    throw std::invalid_argument(redacted(name_) + ": the engine " + type_ + " has no " + call);
}

size_t Engine::steps() {
    throwLacks("Steps");
}

void Engine::performPuts() {
    throwLacks("PerformPuts");
}

void Engine::flush() {
    throwLacks("Flush");
}

size_t Engine::bufferedBytes() {
    throwLacks("DebugGetDataBufferSize");
}

void Engine::performGets() {
    throwLacks("PerformGets");
}

const Loan &Engine::borrowSelectedBlock(Variable & /*variable*/, Mode /*launch*/) {
    throwLacks("Get of a block's Info, which only the Inline engine has");
}

const void *Engine::lastBlockData(Variable & /*variable*/) {
    throw std::domain_error(redacted(name_) + ": only the Inline engine's reader has a Get that gives a pointer");
}

void Engine::blocks(Variable & /*variable*/, size_t /*step*/, BlockSink & /*sink*/) {
    throwLacks("BlocksInfo");
}

void Engine::allStepsBlocks(Variable & /*variable*/, BlockSink & /*sink*/) {
    throwLacks("AllStepsBlocksInfo");
}

std::vector<size_t> Engine::absoluteSteps(Variable & /*variable*/) {
    throwLacks("GetAbsoluteSteps");
}

void Engine::write(Variable & /*variable*/, const void * /*data*/, bool /*deferred*/) {
    throwLacks("Put");
}

Span &Engine::reserve(Variable & /*variable*/) {
    throwLacks("spans");
}

void Engine::read(Variable & /*variable*/, const Selection & /*selection*/, void * /*data*/, bool /*deferred*/) {
    throwLacks("Get");
}

} // namespace paso::model
