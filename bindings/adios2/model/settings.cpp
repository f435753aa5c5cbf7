#include "settings.h"

#include <ios>
#include <sstream>
#include <stdexcept>

#include "errors.h"
#include "library.h"
#include "text.h"

namespace paso::model {
namespace {

struct Alias {
    const char *name;
    const char *engine;
    const char *parameters;
};

constexpr const char *forViewing = "RendezvousReaderCount=0, QueueLimit=3, QueueFullPolicy=Discard,"
                                   "FirstTimestepPrecious=true, AlwaysProvideLatestTimestep=false";
constexpr const char *forCoupling = "RendezvousReaderCount=1, QueueLimit=1, QueueFullPolicy=Block,"
                                    "FirstTimestepPrecious=false, AlwaysProvideLatestTimestep=false";
constexpr Alias aliases[] = {
    {"codecoupling", "SST", forCoupling},   {"filestream", "filestream", "OpenTimeoutSecs=3600, StreamReader=true"},
    {"insituanalysis", "SST", forCoupling}, {"insituvisualization", "SST", forViewing},
    {"insituviz", "SST", forViewing},
};

std::optional<std::string> findInAnyCase(const Params &parameters, const char *key) {
    for (const auto &[name, value] : parameters) {
        if (lowerCase(name) == key) {
            return value;
        }
    }
    return std::nullopt;
}

std::string trimmed(const std::string &text) {
    const char *const space = " \t\r\n";
    const size_t first = text.find_first_not_of(space);
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(space) + 1 - first);
}

} // namespace

void Settings::setEngine(const std::string &type) {
    engine = type;
    for (const Alias &alias : aliases) {
        if (lowerCase(type) == alias.name) {
            engine = alias.engine;
            parameters.merge(parseParameters(alias.parameters));
        }
    }
}

bool Settings::isEngine(const char *name) const {
    return lowerCase(engine) == name;
}

std::optional<std::string> Settings::parameter(const char *key) const {
    return findInAnyCase(parameters, key);
}

bool Settings::discardsData() const {
    bool discards = !transports.empty();
    for (const Transport &transport : transports) {
        const std::string type = lowerCase(transport.type);
        const std::string library = lowerCase(findInAnyCase(transport.parameters, "library").value_or("posix"));
        if (type == "null" || library == "null") {
            continue;
        }
        discards = false;
        if (type != "file") {
            throwUnsupported("the transport \"" + transport.type + "\"");
        }
        if (library != "posix" && library != "stdio" && library != "fstream") {
            throwUnsupported("the transport library \"" + library + "\"");
        }
        if (findInAnyCase(transport.parameters, "name")) {
            throwUnsupported("a transport with a Name of its own");
        }
    }
    return discards;
}

paso_dataset Settings::open(const std::string &path, paso_mode mode, const Ranks &ranks) const {
    std::vector<paso_parameter> list = toPaso(parameters);
    // A program that names BP5 may be started before its writer, because ADIOS2 then waits for the file.
    if (mode == PASO_READ && isEngine("bp5") && !parameter("opentimeoutsecs")) {
        list.push_back({"OpenTimeoutSecs", "3600"});
    }

    paso_options options = {};
    options.engine = engine.empty() ? nullptr : engine.c_str();
    options.parameters = list.data();
    options.parameter_count = list.size();
    options.ranks = ranks.get();
    options.column_major = columnMajor;
    options.lenient = true;

    paso_dataset dataset = 0;
    const paso_status status = paso_open(path.c_str(), mode, &options, &dataset);
    if (status == PASO_NOT_FOUND || (status == PASO_NOT_READY && !isEngine("sst"))) {
        throw std::ios_base::failure(paso_error());
    }
    check(status);
    return dataset;
}

Params parseParameters(const std::string &list) {
    Params parameters;
    std::istringstream entries(list);
    for (std::string entry; std::getline(entries, entry, ',');) {
        const size_t sign = entry.find('=');
        const std::string value = sign == std::string::npos ? "" : trimmed(entry.substr(sign + 1));
        if (value.empty()) {
            throw std::invalid_argument("the parameter \"" + entry + "\" is not of the form key=value");
        }
        const std::string key = trimmed(entry.substr(0, sign));
        if (!parameters.emplace(key, value).second) {
            throw std::invalid_argument("the parameter \"" + key + "\" is given twice");
        }
    }
    return parameters;
}

} // namespace paso::model
