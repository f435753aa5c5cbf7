#pragma once

#include <optional>
#include <vector>

#include "types.h"

namespace paso::model {

// What an IO opens its engines with.
struct Settings {
    struct Transport {
        std::string type;
        Params parameters;
    };

    // Some names stand for another engine and a few parameters, which override none that are set.
    void setEngine(const std::string &type);

    // These take a name in lower case, and match any.
    bool isEngine(const char *name) const;
    std::optional<std::string> parameter(const char *key) const;

    // Tells whether the transports throw all data away. It throws if paso lacks one of them.
    bool discardsData() const;

    paso_dataset open(const std::string &path, paso_mode mode, const Ranks &ranks) const;

    std::string engine = "File";
    Params parameters;
    std::vector<Transport> transports;
    bool columnMajor = false;
};

// Parses a list such as "Threads=2, QueueLimit=1".
Params parseParameters(const std::string &list);

} // namespace paso::model
