#include "operator.h"

#include <algorithm>

#include "text.h"

namespace paso::model {

Operator::Operator(const std::string &type, Params parameters)
    : Handled(kind), type_(type), parameters_(std::move(parameters)) {
    static const char *const known[] = {"blosc", "bzip2", "lz4", "none", "null", "zfp", "zlib", "zstd"};
    const std::string name = lowerCase(type);
    if (std::find(std::begin(known), std::end(known), name) == std::end(known)) {
        throw adios2::MissingOperatorFailure(
            "paso does not support the operator \"" + type + "\"; it has blosc, bzip2, lz4, zfp, zlib and zstd", name);
    }
}

} // namespace paso::model
