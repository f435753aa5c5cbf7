#pragma once

#include "Engine.h"

namespace adios2 {

namespace query {
class Worker;
}

// Finds the blocks whose least and greatest values may meet the conditions in a query file.
// paso has no queries, so the constructor throws.
class QueryWorker {
public:
    QueryWorker(const std::string &queryFile, Engine &reader);

    void GetResultCoverage(std::vector<size_t> &blocks);
    void GetResultCoverage(std::vector<Box<Dims>> &boxes);
    void GetResultCoverage(const Box<Dims> &region, std::vector<Box<Dims>> &boxes);

private:
    std::shared_ptr<query::Worker> m_Worker;
};

} // namespace adios2
