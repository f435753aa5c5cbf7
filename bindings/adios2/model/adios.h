#pragma once

#include <map>

#include "handle.h"
#include "io.h"
#include "library.h"
#include "operator.h"
#include "types.h"

namespace paso::model {

// The root of the model, which owns the IOs and through them everything else.
class Adios : public Handled {
public:
    static constexpr Kind kind = Kind::Adios;

    // configFile may be empty. A hostLanguage of "Fortran", "R" or "Matlab" makes arrays column-major.
    Adios(const std::string &configFile, Ranks ranks, const std::string &hostLanguage);
    ~Adios();

    IO &declareIO(const std::string &name, ArrayOrdering order = ArrayOrdering::Auto);
    // Throws unless it was declared.
    IO &atIO(const std::string &name);
    bool removeIO(const std::string &name);
    void removeAllIOs() noexcept;
    void flushAll();

    Operator &defineOperator(const std::string &name, const std::string &type, const Params &parameters);
    // Is null if there is none.
    Operator *inquireOperator(const std::string &name);

private:
    void configure(IO &io, const paso_io_config &entry) const;
    void warnOnce(const char *const *warnings, size_t count) const;

    Ranks ranks_;
    Allocated<paso_config> config_;
    bool columnMajor_;
    std::map<std::string, Operator> operators_;
    std::map<std::string, IO> ios_;
};

} // namespace paso::model
