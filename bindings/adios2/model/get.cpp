#include "get.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "errors.h"
#include "reader.h"

namespace paso::model {
namespace {

using adios2::ToString;

// A Get as libpaso takes it, and the elements that the program has room for.
struct Request {
    paso_selection selection;
    size_t room;
};

Request makeRequest(StoredVariable &stored, Variable &asked, const Selection &selection) {
    Request request = {stored.reader().selectSteps(selection.firstStep, selection.stepCount), 0};
    paso_selection &cells = request.selection;
    cells.by_block = stored.selectsBlock(selection);
    cells.block = selection.hasBlock ? selection.block : 0;
    cells.memory = toPaso(asked.memorySpace());
    cells.skip_unwritten = true;
    request.room = asked.selectionSize(selection);
    if (stored.isValue()) {
        return request;
    }
    if (selection.hasBox) {
        if (!selection.start.empty() && selection.start.size() != selection.count.size()) {
            refuse(stored.name(), "the start and the count of its selection differ in length");
        }
        cells.axes = selection.count.size();
        cells.start = selection.start.empty() ? nullptr : selection.start.data();
        cells.count = selection.count.data();
    }
    if (!selection.memoryCount.empty() && request.room > 0) {
        const size_t axes = selection.memoryCount.size();
        if (selection.memoryStart.size() != axes || (selection.hasBox && cells.axes != axes)) {
            refuse(stored.name(), "its memory selection and its selection differ in their axes");
        }
        cells.axes = axes;
        cells.memory_start = selection.memoryStart.data();
        cells.memory_shape = selection.memoryCount.data();
        request.room = cellCount(selection.memoryCount, selection.stepCount);
    }
    return request;
}

void getStrings(StoredVariable &stored, const Request &request, std::string *strings) {
    List<const char *> texts;
    check(paso_get_strings(stored.id(), &request.selection, &texts.items, &texts.count));
    if (texts.count > request.room) {
        refuse(stored.name(), "the selected steps differ in their numbers of strings");
    }
    std::copy(texts.begin(), texts.end(), strings);
}

// ADIOS2's BP5 reads what a box has in common with the shape, and leaves the rest of the memory.
// Programs come to that when an array shrinks from step to step.
void getWithinShape(StoredVariable &stored, const Selection &selection, const Request &request, char *data) {
    const size_t axes = selection.count.size();
    const size_t stepSize = request.room / selection.stepCount * stored.elementSize();
    const size_t steps = stored.reader().showsOneStep() ? 1 : selection.stepCount;
    const Dims origin(axes);
    const Dims &start = selection.start.empty() ? origin : selection.start;

    for (size_t step = 0; step < steps; step++) {
        const Dims shape = stored.shapeInOwnStep(selection.firstStep + step);
        Dims count(axes);
        for (size_t axis = 0; axis < std::min(axes, shape.size()); axis++) {
            count[axis] = std::min(selection.count[axis], shape[axis] - std::min(start[axis], shape[axis]));
        }
        if (count != selection.count && !std::exchange(stored.hasWarnedOfShape, true)) {
            warn("variable \"" + stored.name() + "\": start " + ToString(start) + " and count " +
                 ToString(selection.count) + " reach past the shape " + ToString(shape) + ", where nothing is read");
        }
        if (cellCount(count) == 0) {
            continue;
        }
        const paso_selection when = stored.reader().selectSteps(selection.firstStep + step, 1);
        paso_selection part = request.selection;
        part.first_step = when.first_step;
        part.step_count = when.step_count;
        part.count = count.data();
        if (part.memory_shape == nullptr) {
            part.memory_shape = selection.count.data();
            part.memory_start = origin.data();
        }
        check(paso_get(stored.id(), &part, data + step * stepSize, stepSize));
    }
}

void getBytes(StoredVariable &stored, const Selection &selection, const Request &request, void *data) {
    const size_t size = cellCount(1, &request.room, stored.elementSize());
    const paso_status status = paso_get(stored.id(), &request.selection, data, size);
    const bool isBoxOfShape = selection.hasBox && !request.selection.by_block && !stored.isValue();
    if (status != PASO_OUT_OF_RANGE || !isBoxOfShape || stored.reader().hasOldRules()) {
        check(status);
        return;
    }
    // A wrong step is refused before any memory is written.
    const std::string why = paso_error();
    const bool hasSteps =
        stored.reader().showsOneStep() ||
        (selection.firstStep < stored.steps() && selection.stepCount <= stored.steps() - selection.firstStep);
    if (!hasSteps || selection.stepCount == 0) {
        throw std::invalid_argument(why);
    }
    getWithinShape(stored, selection, request, static_cast<char *>(data));
}

struct FieldCopy {
    size_t storedOffset;
    size_t wantedOffset;
    size_t size;
};

std::vector<FieldCopy> matchFields(const StoredVariable &stored, const StructDefinition &wanted) {
    const auto &fields = stored.writeLayout()->fields();
    std::vector<FieldCopy> copies;
    for (const StructDefinition::Field &field : wanted.fields()) {
        const auto match = std::find_if(fields.begin(), fields.end(), [&](const StructDefinition::Field &other) {
            return other.name == field.name && other.type == field.type && other.count == field.count;
        });
        if (match == fields.end()) {
            refuse(stored.name(), "it was written with no field \"" + field.name + "\" of that type and length");
        }
        copies.push_back({match->offset, field.offset, field.count * elementSize(field.type)});
    }
    return copies;
}

// Reads structs into another layout, field by field.
void getRearranged(StoredVariable &stored, const StructDefinition &wanted, const Selection &selection, Request request,
                   char *data) {
    if (request.selection.memory == PASO_DEVICE_MEMORY) {
        throwUnsupported("reading variable \"" + stored.name() + "\" into a GPU's memory with another struct layout");
    }
    const std::vector<FieldCopy> copies = matchFields(stored, wanted);
    const size_t storedSize = stored.elementSize();
    std::vector<char> scratch(cellCount(1, &request.room, storedSize));
    // The cells that the Get leaves alone make the round trip unchanged.
    for (size_t cell = 0; cell < request.room; cell++) {
        for (const FieldCopy &copy : copies) {
            const char *field = data + cell * wanted.size() + copy.wantedOffset;
            std::copy_n(field, copy.size, scratch.data() + cell * storedSize + copy.storedOffset);
        }
    }
    request.selection.deferred = false;
    getBytes(stored, selection, request, scratch.data());
    for (size_t cell = 0; cell < request.room; cell++) {
        for (const FieldCopy &copy : copies) {
            const char *field = scratch.data() + cell * storedSize + copy.storedOffset;
            std::copy_n(field, copy.size, data + cell * wanted.size() + copy.wantedOffset);
        }
    }
}

const StructDefinition &wantedLayout(const StoredVariable &stored, const Variable &asked) {
    const StructDefinition *wanted = asked.readLayout();
    if (wanted == nullptr && asked.origin() == nullptr) {
        wanted = asked.writeLayout();
    }
    if (wanted == nullptr) {
        throw std::logic_error("variable \"" + stored.name() + "\": it is a struct; call SetReadStructDef before Get");
    }
    return *wanted;
}

} // namespace

void getCells(StoredVariable &stored, Variable &asked, const Selection &selection, void *data, bool deferred) {
    Request request = makeRequest(stored, asked, selection);
    request.selection.deferred = deferred;
    if (request.room == 0) {
        return;
    }
    if (stored.type() == DataType::String) {
        getStrings(stored, request, static_cast<std::string *>(data));
        return;
    }
    if (stored.type() == DataType::Struct) {
        const StructDefinition &wanted = wantedLayout(stored, asked);
        if (wanted.size() != stored.elementSize() || !wanted.hasSameFields(*stored.writeLayout())) {
            getRearranged(stored, wanted, selection, request, static_cast<char *>(data));
            return;
        }
    }
    getBytes(stored, selection, request, data);
}

} // namespace paso::model
