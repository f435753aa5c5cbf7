#include "adios.h"

#include <algorithm>
#include <stdexcept>

#include "errors.h"

namespace paso::model {

Adios::Adios(const std::string &configFile, Ranks ranks, const std::string &hostLanguage)
    : Handled(kind), ranks_(std::move(ranks)),
      columnMajor_(hostLanguage == "Fortran" || hostLanguage == "R" || hostLanguage == "Matlab") {
    // This belongs to the program's start, and not to its first output. Open reports a failure.
    static_cast<void>(paso_load());
    if (configFile.empty()) {
        return;
    }
    paso_config *config = nullptr;
    const paso_status status = paso_read_config(configFile.c_str(), &config);
    if (status == PASO_NOT_FOUND) {
        throw std::logic_error(paso_error());
    }
    check(status);
    config_.reset(config);
    warnOnce(config->warnings, config->warning_count);
}

Adios::~Adios() = default;

void Adios::warnOnce(const char *const *warnings, size_t count) const {
    if (!ranks_ || ranks_->rank == 0) {
        std::for_each(warnings, warnings + count, warn);
    }
}

IO &Adios::declareIO(const std::string &name, ArrayOrdering order) {
    const paso_io_config *entry = nullptr;
    for (size_t i = 0; config_ && i < config_->io_count; i++) {
        if (name == config_->ios[i].name) {
            entry = &config_->ios[i];
        }
    }
    const bool columnMajor = order == ArrayOrdering::Auto ? columnMajor_ : order == ArrayOrdering::ColumnMajor;
    const auto [place, isNew] = ios_.try_emplace(name, name, ranks_, columnMajor, entry != nullptr);
    if (!isNew) {
        throw std::invalid_argument("IO \"" + name + "\" is declared already; AtIO returns it");
    }
    if (entry != nullptr) {
        configure(place->second, *entry);
    }
    return place->second;
}

void Adios::configure(IO &io, const paso_io_config &entry) const {
    warnOnce(entry.warnings, entry.warning_count);
    if (entry.engine != nullptr) {
        io.setEngine(entry.engine);
    }
    io.setParameters(fromPaso(entry.parameters, entry.parameter_count));
    for (size_t i = 0; i < entry.transport_count; i++) {
        const paso_transport &transport = entry.transports[i];
        io.addTransport(transport.type, fromPaso(transport.parameters, transport.parameter_count));
    }
    for (size_t i = 0; i < entry.operation_count; i++) {
        const paso_operation &operation = entry.operations[i];
        io.addOperation(operation.variable, operation.operator_name,
                        fromPaso(operation.parameters, operation.parameter_count));
    }
}

IO &Adios::atIO(const std::string &name) {
    const auto place = ios_.find(name);
    if (place == ios_.end()) {
        throw std::invalid_argument("IO \"" + name + "\" was not declared");
    }
    return place->second;
}

bool Adios::removeIO(const std::string &name) {
    return ios_.erase(name) > 0;
}

void Adios::removeAllIOs() noexcept {
    ios_.clear();
}

void Adios::flushAll() {
    for (auto &entry : ios_) {
        entry.second.flushAll();
    }
}

Operator &Adios::defineOperator(const std::string &name, const std::string &type, const Params &parameters) {
    if (inquireOperator(name) != nullptr) {
        throw std::invalid_argument("operator \"" + name + "\" is defined already");
    }
    return operators_.try_emplace(name, type, parameters).first->second;
}

Operator *Adios::inquireOperator(const std::string &name) {
    if (const auto place = operators_.find(name); place != operators_.end()) {
        return &place->second;
    }
    // A config file's operator is made only now, so one that paso lacks fails only a program that asks for it.
    for (size_t i = 0; config_ && i < config_->operator_count; i++) {
        const paso_named_operator &named = config_->operators[i];
        if (name == named.name) {
            const Params parameters = fromPaso(named.parameters, named.parameter_count);
            return &operators_.try_emplace(name, named.operator_name, parameters).first->second;
        }
    }
    return nullptr;
}

} // namespace paso::model
