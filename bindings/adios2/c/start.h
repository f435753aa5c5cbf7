#pragma once

#include "boundary.h"

namespace capi {

// Makes an Adios that lasts until adios2_finalize.
inline adios2_adios *start(const char *configFile, model::Ranks ranks, const char *hostLanguage) {
    const model::Adios *adios = new model::Adios(required(configFile, "config_file"), std::move(ranks),
                                                 required(hostLanguage, "host_language"));
    return model::handleOf<adios2_adios>(adios);
}

} // namespace capi
