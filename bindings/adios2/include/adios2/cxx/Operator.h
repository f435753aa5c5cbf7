#pragma once

#include "Forward.h"

namespace adios2 {

// A compressor with its parameters, from ADIOS::DefineOperator or Variable::Operations.
class Operator {
public:
    Operator() = default;
    explicit operator bool() const noexcept;

    std::string Type() const noexcept;
    Params &Parameters() const;
    void SetParameter(std::string key, std::string value);

private:
    friend struct detail::Handles;
    Operator(const std::string &type, Params *parameters);

    Params *m_Parameters = nullptr;
    std::string m_Type;
};

} // namespace adios2
