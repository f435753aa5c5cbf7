#include "handles.h"

namespace adios2 {
namespace {

[[noreturn]] void refuseQuery() {
    model::throwUnsupported("queries (QueryWorker)");
}

} // namespace

QueryWorker::QueryWorker(const std::string &, Engine &) {
    refuseQuery();
}

void QueryWorker::GetResultCoverage(std::vector<size_t> &) {
    refuseQuery();
}

void QueryWorker::GetResultCoverage(std::vector<Box<Dims>> &) {
    refuseQuery();
}

void QueryWorker::GetResultCoverage(const Box<Dims> &, std::vector<Box<Dims>> &) {
    refuseQuery();
}

} // namespace adios2
