#pragma once

#include "variable.h"

namespace paso::model {

// A name in a writer's dataset. It outlives the program's variables of that name, which may come and go.
//
// A put that libpaso refuses spoils its step, while ADIOS2's programs catch the exception and go on.
// So admit throws for all that libpaso would refuse.
class Output {
public:
    Output(paso_dataset dataset, Variable &variable);

    const std::string &name() const noexcept { return name_; }
    bool isCompressed() const noexcept { return !operatorType_.empty(); }

    // Throws unless a variable that is new to the writer has the type and kind of this name.
    void checkSameDefinition(Variable &variable) const;
    // Checks the variable's block for a step, and takes over its shape and operator.
    void admit(Variable &variable, size_t step);

    // These take a block that was admitted. borrow lends the data until the step ends.
    [[nodiscard]] paso_status put(const Selection &selection, MemorySpace space, const void *data, bool borrow);
    void *span(const Selection &selection);

    // Notes a SetShape, and tells whether it is the first to follow the Puts of this step.
    bool reshape(const Dims &shape, size_t step);
    // Gives the open step the shape of the latest SetShape, if no Put has. It goes before the Puts that wait.
    [[nodiscard]] paso_status storeFinalShape();

    // How many of its Puts the writer holds back.
    size_t waitingPuts = 0;

private:
    void checkBox(const Dims &shape, const Selection &selection) const;
    void checkMemory(const Selection &selection) const;
    void applyOperator(const Variable &variable);
    void compress(const char *type, const Params &parameters);
    paso_status describeBlock(const Selection &selection, paso_selection &block);
    void define(const Variable &variable, const Dims &count);

    paso_dataset dataset_;
    paso_variable id_ = 0;
    std::string name_;
    DataType type_;
    ShapeID kind_;
    size_t axes_;
    size_t elementSize_;
    std::shared_ptr<const StructDefinition> layout_;

    Dims storedShape_;     // What libpaso has.
    Dims stepShape_;       // That of the latest Put.
    Dims finalShape_;      // That of a SetShape since then, if there was one.
    size_t step_ = noStep; // That of the latest Put.
    Dims emptyStart_;      // The place of a block with no cells.
    Dims emptyCount_;

    std::string operatorType_;
    Params operatorParameters_;
    bool hasWarnedOfOperator_ = false;
};

} // namespace paso::model
