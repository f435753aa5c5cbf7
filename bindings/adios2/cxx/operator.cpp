#include "handles.h"

namespace adios2 {

Operator::Operator(const std::string &type, Params *parameters) : m_Parameters(parameters), m_Type(type) {}

Operator::operator bool() const noexcept {
    return model::find<model::Operator>(m_Parameters) != nullptr;
}

std::string Operator::Type() const noexcept {
    return m_Type;
}

Params &Operator::Parameters() const {
    return Handles::object(*this, "Operator::Parameters").parameters();
}

void Operator::SetParameter(std::string key, std::string value) {
    Handles::object(*this, "Operator::SetParameter").parameters()[key] = value;
}

std::vector<Operator> detail::operationsOf(const model::Variable &variable) {
    std::vector<Operator> operations;
    for (const auto &operation : variable.operations()) {
        operations.push_back(Handles::op(operation.get()));
    }
    return operations;
}

} // namespace adios2
