#pragma once

#include <atomic>

#include "library.h"
#include "variable.h"

namespace paso::model {

class Reader;

// A variable that a reader has found. It lasts until Close, and looks at a new step only when it is used.
class StoredVariable : public Variable {
public:
    StoredVariable(Reader &reader, const paso_variable_info &info);

    Dims shape(size_t step = noStep) override;
    Dims start() override;
    Dims count() override;
    using Variable::selectionSize;
    size_t selectionSize(const Selection &selection) override;
    size_t steps() override;
    Bounds minMax(size_t step = noStep) override;
    void allStepsBlocks(BlockSink &sink) override;

    void blocks(size_t step, BlockSink &sink);
    std::vector<size_t> absoluteSteps();

    Reader &reader() const noexcept { return reader_; }
    paso_variable id();
    // Is 0 until id was called.
    paso_variable knownID() const noexcept { return id_; }
    // Tells whether it was written as a global or a local value.
    bool holdsValues() const noexcept { return kind_ == PASO_GLOBAL_VALUE || kind_ == PASO_LOCAL_VALUE; }
    // Returns its shape in one of the steps that have it, or in the step that is shown.
    Dims shapeInOwnStep(size_t step);
    // Tells whether a selection is of one block, and not of the whole shape.
    bool selectsBlock(const Selection &selection) const noexcept;

    // Tells whether it was looked for in what the reader shows now, and whether it is there.
    bool isCurrent() const noexcept;
    bool isPresent() const noexcept { return isPresent_; }
    bool hasTypeOf(const paso_variable_info &info) const noexcept;
    // Takes over its description in what the reader shows now.
    void update(const paso_variable_info &info, paso_variable id, bool keepSelection);
    // Takes over its steps and bounds in what the reader shows now.
    void takeSummary(const paso_summary &summary);
    void forgetDataset() noexcept { id_ = 0; }

    bool hasWarnedOfShape = false;

private:
    void refresh() override;
    void checkNoStep(size_t step, const char *call) const;
    std::vector<size_t> datasetSteps();
    // The result lasts while the reader's mutex is held.
    const paso_block &block(size_t step, size_t number);
    paso_selection selectListed(size_t step) const;
    void giveBlocks(size_t step, const paso_block *stored, size_t count, BlockSink &sink);
    bool findBounds(size_t step, paso_bounds &bounds);
    void keepBounds(size_t step, const paso_bounds &bounds);
    Element valueOf(paso_selection selected, size_t block);

    Reader &reader_;
    // Threads read these two with no lock.
    std::atomic<paso_variable> id_{0};
    std::atomic<size_t> epoch_{noStep};
    paso_kind kind_;
    bool isPresent_ = false;
    size_t stepCount_ = 0;

    // The blocks of one step, so that a loop over them asks libpaso once.
    List<paso_block> blocks_;
    size_t blocksStep_ = noStep;

    // The bounds that were asked for last, since Max mostly follows Min.
    paso_bounds bounds_ = {};
    size_t boundsStep_ = noStep;
    size_t boundsEpoch_ = noStep;
};

} // namespace paso::model
