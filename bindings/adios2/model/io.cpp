// An IO's settings and engines.

#include "io.h"

#include <algorithm>
#include <stdexcept>

#include "errors.h"
#include "inline_engine.h"
#include "null_engine.h"
#include "reader.h"
#include "writer.h"

namespace paso::model {
namespace {

bool writes(Mode mode) {
    return mode == Mode::Write || mode == Mode::Append;
}

template <class List>
void erasePointer(List &list, const Engine *engine) {
    list.erase(std::remove_if(list.begin(), list.end(), [&](const auto &item) { return &*item == engine; }),
               list.end());
}

} // namespace

IO::IO(std::string name, Ranks ranks, bool columnMajor, bool inConfigFile)
    : Handled(kind), name_(std::move(name)), ranks_(std::move(ranks)), inConfigFile_(inConfigFile) {
    settings_.columnMajor = columnMajor;
}

IO::~IO() = default;

void IO::setParameters(const Params &parameters) {
    for (const auto &[key, value] : parameters) {
        setParameter(key, value);
    }
}

size_t IO::addTransport(const std::string &type, const Params &parameters) {
    if (type.empty() || type.find('=') != std::string::npos) {
        throw std::invalid_argument("a transport's type is one word, such as File, and not \"" + type + "\"");
    }
    if (parameters.count("transport") + parameters.count("Transport") > 0) {
        throw std::invalid_argument("a transport's type is the first argument of AddTransport, and no parameter");
    }
    settings_.transports.push_back({type, parameters});
    return settings_.transports.size() - 1;
}

void IO::setTransportParameter(size_t transport, const std::string &key, const std::string &value) {
    if (transport >= settings_.transports.size()) {
        throw std::invalid_argument("IO \"" + name_ + "\" has no transport " + std::to_string(transport));
    }
    settings_.transports[transport].parameters[key] = value;
}

Group &IO::group(char delimiter, const std::string &path) {
    Group &found = groups_.try_emplace({delimiter, path}, *this, delimiter, path).first->second;
    found.setPath(path); // The program may have moved it.
    return found;
}

Engine &IO::open(const std::string &name, Mode mode) {
    return open(name, mode, ranks_);
}

Engine &IO::open(const std::string &name, Mode mode, const Ranks &ranks) {
    if (!writes(mode) && mode != Mode::Read && mode != Mode::ReadRandomAccess) {
        throw std::invalid_argument(redacted(name) +
                                    ": the mode of Open must be Write, Append, Read or ReadRandomAccess");
    }
    if (engine(name) != nullptr) {
        throw std::invalid_argument(redacted(name) + " is open already in IO \"" + name_ + "\"");
    }
    Engine &opened = *engines_.emplace_back(makeEngine(name, mode, ranks));
    if (auto *reader = dynamic_cast<Reader *>(&opened)) {
        readers_.insert(readers_.begin(), reader);
    } else if (auto *writer = dynamic_cast<Writer *>(&opened)) {
        writers_.push_back(writer);
    }
    return opened;
}

std::unique_ptr<Engine> IO::makeEngine(const std::string &name, Mode mode, const Ranks &ranks) {
    if (settings_.isEngine("inline")) {
        return makeInlineEngine(name, mode);
    }
    const bool isNull = settings_.isEngine("null") || settings_.isEngine("nullcore");
    if (isNull || (!settings_.isEngine("sst") && settings_.discardsData())) {
        return std::make_unique<NullEngine>(*this, name, mode);
    }
    if (writes(mode)) {
        return std::make_unique<Writer>(*this, name, mode, settings_, ranks);
    }
    return Reader::open(*this, name, mode, settings_, ranks, attributes_);
}

std::unique_ptr<Engine> IO::makeInlineEngine(const std::string &name, Mode mode) {
    if (mode == Mode::Append) {
        throw std::runtime_error(redacted(name) + ": the Inline engine cannot append");
    }
    auto step = std::make_shared<InlineStep>();
    for (const auto &engine : engines_) {
        const auto *other = dynamic_cast<InlineEngine *>(engine.get());
        if (other == nullptr) {
            continue;
        }
        if (other->isWriter() == writes(mode)) {
            throw std::runtime_error(redacted(name) + ": the Inline engine takes one writer and one reader, and " +
                                     redacted(other->name()) + " is open already");
        }
        step = other->step();
    }
    if (writes(mode)) {
        return std::make_unique<InlineWriter>(*this, name, step);
    }
    return std::make_unique<InlineReader>(*this, name, step);
}

Engine *IO::engine(const std::string &name) noexcept {
    for (const auto &engine : engines_) {
        if (engine->name() == name) {
            return engine.get();
        }
    }
    return nullptr;
}

void IO::flushAll() {
    for (const auto &engine : engines_) {
        if (engine->isWriter()) {
            engine->flush();
        }
    }
}

void IO::destroy(Engine &engine) noexcept {
    erasePointer(readers_, &engine);
    erasePointer(writers_, &engine);
    erasePointer(engines_, &engine);
}

} // namespace paso::model
