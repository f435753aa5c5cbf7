#include "inline_engine.h"

#include <algorithm>
#include <stdexcept>

#include "errors.h"

namespace paso::model {

InlineStep::Put &InlineStep::add(Variable &variable) {
    Puts &puts = byName_[variable.name()];
    if (puts.round != round_ || puts.type != variable.type()) {
        puts.round = round_;
        puts.type = variable.type();
        puts.used = 0;
    }
    if (puts.used == puts.list.size()) {
        puts.list.emplace_back();
    }
    Put &put = puts.list[puts.used++];
    put.start = variable.selection().start;
    put.count = variable.selection().count;
    put.size = cellCount(put.count, variable.elementSize());
    put.isValue = variable.isValue();
    put.loan.data = nullptr;
    return put;
}

size_t InlineStep::putCount(const Variable &variable) const {
    const auto place = byName_.find(variable.name());
    if (place == byName_.end() || place->second.round != round_ || place->second.type != variable.type()) {
        return 0;
    }
    return place->second.used;
}

InlineStep::Put &InlineStep::put(const Variable &variable, size_t number) {
    const size_t count = putCount(variable);
    if (number >= count) {
        refuse(variable.name(), "the writer has put " + std::to_string(count) + " blocks, so there is no block " +
                                    std::to_string(number));
    }
    return byName_.at(variable.name()).list[number];
}

void InlineEngine::checkInStep(bool expected) const {
    if (inStep_ != expected) {
        throwOutOfOrder<std::runtime_error>(expected ? "EndStep was called with no step; call BeginStep first"
                                                     : "BeginStep was called in a step; call EndStep first");
    }
}

StepStatus InlineWriter::beginStep(StepMode /*mode*/, float /*timeoutSeconds*/) {
    checkInStep(false);
    if (step_->readerIsInside) {
        return StepStatus::NotReady;
    }
    inStep_ = true;
    step_->writerIsInside = true;
    step_->number++;
    step_->clear();
    borrowed_.clear();
    spans_.clear();
    roundIsOver_ = false;
    return StepStatus::OK;
}

void InlineWriter::endStep() {
    checkInStep(true);
    inStep_ = false;
    step_->writerIsInside = false;
    borrowed_.clear();
    spans_.clear();
}

InlineStep::Put &InlineWriter::add(Variable &variable) {
    if (roundIsOver_) {
        step_->clear();
        spans_.clear();
        roundIsOver_ = false;
    }
    return step_->add(variable);
}

void InlineWriter::write(Variable &variable, const void *data, bool deferred) {
    if (!variable.isValue() && !deferred) {
        refuse(variable.name(), "the Inline engine lends an array to its reader, so its Put must be deferred");
    }
    InlineStep::Put &put = add(variable);
    if (variable.type() == DataType::String) {
        put.value.assign(DataType::String, data);
        put.data = &put.value.text;
    } else if (variable.isValue()) {
        put.value.assign(variable.type(), data);
        put.copy.assign(static_cast<const char *>(data), static_cast<const char *>(data) + put.size);
        put.data = put.copy.data();
    } else {
        put.data = data;
        borrowed_.push_back(&put);
    }
}

Span &InlineWriter::reserve(Variable &variable) {
    InlineStep::Put &put = add(variable);
    put.copy.resize(put.size);
    put.data = put.copy.data();
    return spans_.emplace_back(put.copy.data(), cellCount(put.count));
}

// The program may now reuse its memory, so the reader needs a copy.
void InlineWriter::performPuts() {
    for (InlineStep::Put *put : borrowed_) {
        if (put->data != put->copy.data()) {
            const auto *bytes = static_cast<const char *>(put->data);
            put->copy.assign(bytes, bytes + put->size);
            put->data = put->copy.data();
        }
    }
    borrowed_.clear();
    roundIsOver_ = !inStep_;
}

void InlineWriter::finish() {
    step_->writerIsInside = false;
    step_->number = noStep;
}

StepStatus InlineReader::beginStep(StepMode /*mode*/, float /*timeoutSeconds*/) {
    checkInStep(false);
    if (step_->writerIsInside) {
        return StepStatus::NotReady;
    }
    if (step_->number == noStep) {
        return StepStatus::EndOfStream;
    }
    inStep_ = true;
    step_->readerIsInside = true;
    return StepStatus::OK;
}

void InlineReader::endStep() {
    checkInStep(true);
    performGets();
    inStep_ = false;
    step_->readerIsInside = false;
}

void InlineReader::performGets() {
    for (InlineStep::Put *put : wanted_) {
        put->loan.data = put->data;
    }
    wanted_.clear();
}

const InlineStep::Put &InlineReader::lastPut(const Variable &variable) const {
    return step_->put(variable, std::max<size_t>(step_->putCount(variable), 1) - 1);
}

const Loan &InlineReader::borrowSelectedBlock(Variable &variable, Mode launch) {
    InlineStep::Put &put = step_->put(variable, variable.blockID());
    if (launch == Mode::Deferred) {
        wanted_.push_back(&put);
    } else {
        put.loan.data = put.data;
    }
    return put.loan;
}

const void *InlineReader::lastBlockData(Variable &variable) {
    return lastPut(variable).data;
}

void InlineReader::blocks(Variable &variable, size_t step, BlockSink &sink) {
    const size_t count = step_->putCount(variable);
    sink.startStep(step, count);
    for (size_t number = 0; number < count; number++) {
        const InlineStep::Put &put = step_->put(variable, number);
        Block block;
        block.start = put.start;
        block.count = put.count;
        block.id = number;
        block.isValue = put.isValue;
        block.value = put.value;
        sink.add(block);
    }
}

void InlineReader::read(Variable &variable, const Selection &selection, void *data, bool deferred) {
    if (!variable.isValue() && deferred) {
        throw std::runtime_error(
            "variable \"" + variable.name() +
            "\": the Inline engine gives an array only to a Get of a block's Info or of a pointer");
    }
    const InlineStep::Put &put = lastPut(variable);
    if (variable.type() == DataType::String) {
        *static_cast<std::string *>(data) = put.value.text;
        return;
    }
    if (put.size > variable.selectionSize(selection) * variable.elementSize()) {
        refuse(variable.name(), "its last block is larger than its selection");
    }
    std::copy_n(static_cast<const char *>(put.data), put.size, static_cast<char *>(data));
}

} // namespace paso::model
