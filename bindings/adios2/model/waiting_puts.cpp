#include "waiting_puts.h"

#include <algorithm>

namespace paso::model {

void WaitingPuts::add(Output &output, Variable &variable, const void *data) {
    if (count_ == puts_.size()) {
        puts_.emplace_back();
    }
    Put &put = puts_[count_];
    put.output = &output;
    put.selection = variable.selection();
    put.memorySpace = variable.memorySpace();
    put.data = static_cast<const char *>(data);
    put.size = cellCount(put.selection.count, variable.elementSize());
    put.copy = std::vector<char>(); // Or each place in the list would keep the largest copy that it ever had.
    put.hasPlace = false;
    output.waitingPuts++;
    count_++;
}

void WaitingPuts::addCopy(Output &output, Variable &variable, const void *data) {
    const auto *first = static_cast<const char *>(data);
    std::vector<char> copy(first, first + cellCount(variable.selection().count, variable.elementSize()));
    add(output, variable, copy.data());
    puts_[count_ - 1].copy = std::move(copy);
}

void WaitingPuts::reservePlaces(Output &output) {
    for (size_t i = 0; i < count_; i++) {
        Put &put = puts_[i];
        if (put.output == &output && !put.hasPlace) {
            put.place = static_cast<char *>(output.span(put.selection));
            put.hasPlace = true;
            output.waitingPuts--;
        }
    }
}

paso_status WaitingPuts::perform(bool borrow) {
    paso_status status = PASO_OK;
    for (size_t i = 0; i < count_; i++) {
        const Put &put = puts_[i];
        if (put.hasPlace) {
            std::copy_n(put.data, put.size, put.place);
            continue;
        }
        put.output->waitingPuts--;
        if (status == PASO_OK) {
            status = put.output->put(put.selection, put.memorySpace, put.data, borrow);
        }
    }
    count_ = 0;
    return status;
}

} // namespace paso::model
