#pragma once

#include "IO.h"
#include "Operator.h"

namespace adios2 {

// The owner of everything else. Handles that came from it must not be used after it is destroyed.
class ADIOS {
public:
    // configFile is an XML or YAML file, or empty. A hostLanguage of "Fortran" makes arrays column-major.
    ADIOS();
    ADIOS(const std::string &configFile);
    ADIOS(const std::string &configFile, const std::string &hostLanguage);
#if ADIOS2_USE_MPI
    // These are collective over comm, and so are the engines opened from here.
    ADIOS(MPI_Comm comm);
    ADIOS(const std::string &configFile, MPI_Comm comm);
    ADIOS(const std::string &configFile, MPI_Comm comm, const std::string &hostLanguage);
#endif

    // It can be moved but not copied, and is false once moved from.
    ADIOS(ADIOS &&) = default;
    ADIOS &operator=(ADIOS &&) = default;
    explicit operator bool() const noexcept;

    // DeclareIO throws if the name is taken, and AtIO if it is not. RemoveIO tells whether there was such an IO.
    IO DeclareIO(std::string name, ArrayOrdering order = ArrayOrdering::Auto);
    IO AtIO(std::string name);
    bool RemoveIO(std::string name);
    void RemoveAllIOs() noexcept;

    // Gives a name to an operator type with parameters. InquireOperator's handle is false for an unknown name.
    Operator DefineOperator(std::string name, std::string type, const Params &parameters = Params());
    Operator InquireOperator(std::string name);

    // Flushes every open writer.
    void FlushAll();

    // Hints that the program is about to compute for a while without communicating, and that it has finished.
    void EnterComputationBlock() noexcept;
    void ExitComputationBlock() noexcept;

protected:
    // Throws std::invalid_argument, with the name of the call, if this object was moved from.
    void CheckPointer(std::string call);

    std::shared_ptr<core::ADIOS> m_ADIOS;
};

} // namespace adios2
