// An IO's attributes: those that the program defines, and those that its readers bring in.

#include <algorithm>

#include "errors.h"
#include "io.h"
#include "reader.h"
#include "writer.h"

namespace paso::model {

Attributes &IO::currentAttributes() {
    // The newest reader comes last, so that its values stay.
    for (auto reader = readers_.rbegin(); reader != readers_.rend(); ++reader) {
        (*reader)->followAttributes();
    }
    return attributes_;
}

Attribute &IO::defineAttribute(const std::string &name, const AttributeData &data, const std::string &variableName,
                               const std::string &separator, bool modifiable) {
    if (variableName.empty()) {
        return currentAttributes().define(name, data, modifiable);
    }
    if (findVariable(variableName) == nullptr) {
        refuse(variableName, "it must be defined before its attribute \"" + name + "\"");
    }
    return currentAttributes().define(variableName + separator + name, data, modifiable);
}

Attribute *IO::inquireAttribute(const std::string &name, const std::string &variableName,
                                const std::string &separator) {
    if (variableName.empty()) {
        return currentAttributes().find(name);
    }
    return currentAttributes().find(variableName + separator + name);
}

std::vector<Attribute *> IO::attributes() {
    std::vector<Attribute *> list;
    for (const auto &entry : currentAttributes().byName()) {
        list.push_back(entry.second.get());
    }
    return list;
}

std::map<std::string, Params> IO::availableAttributes(const std::string &variableName, const std::string &separator,
                                                      bool fullNames) {
    const std::string prefix = variableName.empty() ? "" : variableName + separator;
    const Attributes::ByName &byName = currentAttributes().byName();
    std::map<std::string, Params> available;
    for (auto place = byName.lower_bound(prefix); place != byName.end(); ++place) {
        const std::string_view name = place->first;
        if (name.substr(0, prefix.size()) != prefix) {
            break;
        }
        available.emplace_hint(available.end(), name.substr(fullNames ? 0 : prefix.size()), place->second->describe());
    }
    return available;
}

bool IO::removeAttribute(const std::string &name) {
    const std::shared_ptr<const Attribute> removed = currentAttributes().remove(name);
    if (!removed) {
        return false;
    }
    for (Writer *writer : writers_) {
        writer->attributeSender().keepIfUnsent(removed);
    }
    return true;
}

void IO::removeAllAttributes() {
    const auto hasUnsent = [&](Writer *writer) { return writer->attributeSender().hasUnsent(currentAttributes()); };
    if (std::any_of(writers_.begin(), writers_.end(), hasUnsent)) {
        while (!attributes_.byName().empty()) {
            removeAttribute(std::string(attributes_.byName().begin()->first));
        }
    }
    attributes_.clear();
    for (Reader *reader : readers_) {
        reader->skipAttributes();
    }
}

} // namespace paso::model
