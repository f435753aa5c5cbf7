#pragma once

#include "handle.h"
#include "types.h"

namespace paso::model {

// A compressor and its parameters: one that an Adios defines, or one that a Variable applies.
class Operator : public Handled {
public:
    static constexpr Kind kind = Kind::Operator;

    // Throws if paso has no operator of this type.
    Operator(const std::string &type, Params parameters);

    const std::string &type() const noexcept { return type_; }
    Params &parameters() noexcept { return parameters_; }
    const Params &parameters() const noexcept { return parameters_; }

private:
    std::string type_;
    Params parameters_;
};

} // namespace paso::model
