#pragma once

#include "Forward.h"

namespace adios2 {

namespace core {
class VariableDerived;
}

// What IO::DefineDerivedVariable would return. paso has no derived variables, so that call throws.
class VariableDerived {
public:
    VariableDerived() = default;

private:
    core::VariableDerived *m_Variable = nullptr;
};

} // namespace adios2
