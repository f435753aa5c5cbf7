#include "handles.h"

namespace adios2 {

template <class T>
Variable<T>::operator bool() const noexcept {
    return model::find<model::Variable>(m_Variable) != nullptr;
}

template <class T>
std::string Variable<T>::Name() const {
    return Handles::object(*this, "Variable::Name").name();
}

template <class T>
std::string Variable<T>::Type() const {
    return ToString(Handles::object(*this, "Variable::Type").type());
}

template <class T>
size_t Variable<T>::Sizeof() const {
    return Handles::object(*this, "Variable::Sizeof").elementSize();
}

template <class T>
ShapeID Variable<T>::ShapeID() const {
    return Handles::object(*this, "Variable::ShapeID").shapeID();
}

template <class T>
Dims Variable<T>::Shape(size_t step) const {
    return Handles::object(*this, "Variable::Shape").shape(step);
}

template <class T>
Dims Variable<T>::Shape(ArrayOrdering layout, size_t step) const {
    return Handles::object(*this, "Variable::Shape").shapeFor(layout, step);
}

template <class T>
Dims Variable<T>::Shape(MemorySpace space, size_t step) const {
    return Handles::object(*this, "Variable::Shape").shapeFor(space, step);
}

template <class T>
void Variable<T>::SetShape(const Dims &shape) {
    Handles::object(*this, "Variable::SetShape").setShape(shape);
}

template <class T>
void Variable<T>::SetSelection(const Box<Dims> &startAndCount) {
    Handles::object(*this, "Variable::SetSelection").setSelection(startAndCount.first, startAndCount.second);
}

template <class T>
Dims Variable<T>::Start() const {
    return Handles::object(*this, "Variable::Start").start();
}

template <class T>
Dims Variable<T>::Count() const {
    return Handles::object(*this, "Variable::Count").count();
}

template <class T>
void Variable<T>::SetBlockSelection(size_t block) {
    Handles::object(*this, "Variable::SetBlockSelection").setBlockSelection(block);
}

template <class T>
size_t Variable<T>::BlockID() const {
    return Handles::object(*this, "Variable::BlockID").blockID();
}

template <class T>
void Variable<T>::SetStepSelection(const Box<size_t> &firstAndCount) {
    model::Variable &variable = Handles::object(*this, "Variable::SetStepSelection");
    variable.setStepSelection(firstAndCount.first, firstAndCount.second);
}

template <class T>
size_t Variable<T>::SelectionSize() const {
    return Handles::object(*this, "Variable::SelectionSize").selectionSize();
}

template <class T>
size_t Variable<T>::SelectionSize(const Selection &selection) const {
    return Handles::object(*this, "Variable::SelectionSize").selectionSize(Handles::object(selection));
}

template <class T>
void Variable<T>::SetAccuracy(const Accuracy &wanted) {
    Handles::object(*this, "Variable::SetAccuracy").setAccuracy(wanted);
}

template <class T>
Accuracy Variable<T>::GetAccuracy() {
    return Handles::object(*this, "Variable::GetAccuracy").accuracy();
}

template <class T>
void Variable<T>::SetMemorySelection(const Box<Dims> &startAndShape) {
    model::Variable &variable = Handles::object(*this, "Variable::SetMemorySelection");
    variable.setMemorySelection(startAndShape.first, startAndShape.second);
}

template <class T>
void Variable<T>::SetMemorySpace(MemorySpace space) {
    Handles::object(*this, "Variable::SetMemorySpace").setMemorySpace(space);
}

template <class T>
MemorySpace Variable<T>::GetMemorySpace() {
    return Handles::object(*this, "Variable::GetMemorySpace").reportedMemorySpace();
}

template <class T>
void Variable<T>::SetArrayLayout(ArrayOrdering layout) {
    Handles::object(*this, "Variable::SetArrayLayout").setArrayLayout(layout);
}

template <class T>
ArrayOrdering Variable<T>::GetArrayLayout() {
    return Handles::object(*this, "Variable::GetArrayLayout").arrayLayout();
}

template <class T>
size_t Variable<T>::AddOperation(const std::string &type, const Params &parameters) {
    return Handles::object(*this, "Variable::AddOperation").addOperation(type, parameters);
}

template <class T>
size_t Variable<T>::AddOperation(Operator op, const Params &parameters) {
    const model::Operator &defined = Handles::object(op, "Variable::AddOperation");
    return Handles::object(*this, "Variable::AddOperation").addOperation(defined, parameters);
}

template <class T>
std::vector<Operator> Variable<T>::Operations() const {
    return detail::operationsOf(Handles::object(*this, "Variable::Operations"));
}

template <class T>
void Variable<T>::RemoveOperations() {
    Handles::object(*this, "Variable::RemoveOperations").removeOperations();
}

template <class T>
void Variable<T>::StoreStatsOnly(bool statsOnly) {
    Handles::object(*this, "Variable::StoreStatsOnly").storeStatsOnly(statsOnly);
}

template <class T>
size_t Variable<T>::Steps() const {
    return Handles::object(*this, "Variable::Steps").steps();
}

template <class T>
size_t Variable<T>::StepsStart() const {
    return Handles::object(*this, "Variable::StepsStart").stepsStart();
}

template <class T>
T Variable<T>::Min(size_t step) const {
    return MinMax(step).first;
}

template <class T>
T Variable<T>::Max(size_t step) const {
    return MinMax(step).second;
}

template <class T>
std::pair<T, T> Variable<T>::MinMax(size_t step) const {
    const model::Bounds bounds = Handles::object(*this, "Variable::MinMax").minMax(step);
    return {bounds.min.as<T>(), bounds.max.as<T>()};
}

template <class T>
const T *Variable<T>::Info::Data() const {
    const model::Loan *loan = model::find<model::Loan>(m_Loan);
    return loan == nullptr ? nullptr : static_cast<const T *>(loan->data);
}

template <class T>
std::string ToString(const Variable<T> &variable) {
    return detail::describe("Variable", variable.Type(), variable.Name());
}

template <class T>
std::string GetType() noexcept {
    return ToString(typeOf<T>);
}

#define INSTANTIATE_VARIABLE(T)                                                                                        \
    template class Variable<T>;                                                                                        \
    template std::string ToString(const Variable<T> &);                                                                \
    template std::string GetType<T>() noexcept;
ADIOS2_FOREACH_TYPE_1ARG(INSTANTIATE_VARIABLE)

} // namespace adios2
