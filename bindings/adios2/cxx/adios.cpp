#include "handles.h"

namespace adios2 {
namespace {

model::Adios *adiosIn(const std::shared_ptr<core::ADIOS> &opaque) {
    return reinterpret_cast<model::Adios *>(opaque.get());
}

} // namespace

std::shared_ptr<core::ADIOS> detail::newAdios(const std::string &configFile, model::Ranks ranks,
                                              const std::string &language) {
    auto adios = std::make_shared<model::Adios>(configFile, std::move(ranks), language);
    return std::reinterpret_pointer_cast<core::ADIOS>(adios);
}

ADIOS::ADIOS() : ADIOS("", "C++") {}

ADIOS::ADIOS(const std::string &configFile) : ADIOS(configFile, "C++") {}

ADIOS::ADIOS(const std::string &configFile, const std::string &hostLanguage)
    : m_ADIOS(detail::newAdios(configFile, nullptr, hostLanguage)) {}

ADIOS::operator bool() const noexcept {
    return m_ADIOS != nullptr;
}

void ADIOS::CheckPointer(std::string call) {
    if (m_ADIOS == nullptr) {
        throw std::invalid_argument(call + ": the ADIOS object has been moved from");
    }
}

IO ADIOS::DeclareIO(std::string name, ArrayOrdering order) {
    CheckPointer("ADIOS::DeclareIO");
    return Handles::io(adiosIn(m_ADIOS)->declareIO(name, order));
}

IO ADIOS::AtIO(std::string name) {
    CheckPointer("ADIOS::AtIO");
    return Handles::io(adiosIn(m_ADIOS)->atIO(name));
}

bool ADIOS::RemoveIO(std::string name) {
    CheckPointer("ADIOS::RemoveIO");
    return adiosIn(m_ADIOS)->removeIO(name);
}

void ADIOS::RemoveAllIOs() noexcept {
    if (m_ADIOS != nullptr) {
        adiosIn(m_ADIOS)->removeAllIOs();
    }
}

Operator ADIOS::DefineOperator(std::string name, std::string type, const Params &parameters) {
    CheckPointer("ADIOS::DefineOperator");
    return Handles::op(&adiosIn(m_ADIOS)->defineOperator(name, type, parameters));
}

Operator ADIOS::InquireOperator(std::string name) {
    CheckPointer("ADIOS::InquireOperator");
    return Handles::op(adiosIn(m_ADIOS)->inquireOperator(name));
}

void ADIOS::FlushAll() {
    CheckPointer("ADIOS::FlushAll");
    adiosIn(m_ADIOS)->flushAll();
}

// paso's background writing does not wait for a quiet moment, so it has no use for these hints.

void ADIOS::EnterComputationBlock() noexcept {}

void ADIOS::ExitComputationBlock() noexcept {}

} // namespace adios2
