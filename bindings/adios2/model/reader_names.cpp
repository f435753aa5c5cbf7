// The variables and attributes that a reader shows its IO.

#include "errors.h"
#include "library.h"
#include "reader.h"

namespace paso::model {
namespace {

// It bounds the memory of a program that tries ever new names.
constexpr size_t rememberedAbsences = 4096;

} // namespace

bool Reader::showsNothing() const noexcept {
    return !showsOneStep() && !showsAllAtFirst_;
}

bool Reader::showAllSteps() {
    if (!showsNothing() || isStream_ || hasOldRules_) {
        return false;
    }
    showsAllAtFirst_ = true;
    keepsSelections_ = true;
    return true;
}

bool Reader::isHidden(std::string_view name) const {
    return hidesAll_ || (!hidden_.empty() && hidden_.count(name) > 0);
}

void Reader::hideVariable(const std::string &name) {
    hidden_.insert(name);
}

StoredVariable *Reader::findVariable(std::string_view name) {
    if (showsNothing() || isHidden(name)) {
        return nullptr;
    }
    const std::lock_guard lock(mutex_);
    const auto place = variables_.find(name);
    StoredVariable *known = place == variables_.end() ? nullptr : place->second.get();
    if (known != nullptr && known->isCurrent()) {
        return known->isPresent() ? known : nullptr;
    }
    if ((isStream_ && !inStep_) || (!absent_.empty() && absent_.count(name) > 0)) {
        return nullptr;
    }

    paso_variable id = known == nullptr ? 0 : known->knownID();
    paso_status status = PASO_OK;
    if (id == 0) {
        status = paso_inquire(dataset_, std::string(name).c_str(), &id);
    }
    paso_variable_info info;
    if (status == PASO_OK) {
        const paso_selection first = selectSteps(0, 1);
        status = paso_describe(id, &first, &info);
    }
    if (status == PASO_NOT_FOUND) {
        if (absent_.size() < rememberedAbsences) {
            absent_.emplace(name);
        }
        return nullptr;
    }
    check(status);
    if (known != nullptr && known->hasTypeOf(info)) {
        known->update(info, id, keepsSelections_);
        return known;
    }
    return &adopt(info, id);
}

void Reader::appendVariables(std::vector<Variable *> &variables) {
    if (showsNothing() || hidesAll_ || (isStream_ && !inStep_) || (!showsOneStep() && steps() == 0)) {
        return;
    }
    const std::lock_guard lock(mutex_);
    const paso_selection shown = selectShown();
    List<paso_variable_info> infos;
    check(paso_variables(dataset_, &shown, &infos.items, &infos.count));
    for (const paso_variable_info &info : infos) {
        if (!isHidden(info.name)) {
            variables.push_back(&adopt(info, 0));
        }
    }
}

void Reader::summarizeVariables() {
    if (!isSettled() || hidesAll_) {
        return;
    }
    const std::lock_guard lock(mutex_);
    if (summarizedEpoch_ == epoch_) {
        return;
    }
    summarizedEpoch_ = epoch_;
    List<paso_summary> summaries;
    if (paso_summaries(dataset_, nullptr, &summaries.items, &summaries.count) != PASO_OK) {
        return;
    }
    const auto hasName = [&](size_t i, std::string_view name) {
        return i < summaries.count && name == summaries.items[i].info.name;
    };
    for (size_t i = 0; i < summaries.count; i++) {
        const std::string_view name = summaries.items[i].info.name;
        // A name whose type changes has several, which would have to be added up.
        const bool isOnlyOne = !hasName(i + 1, name) && (i == 0 || !hasName(i - 1, name));
        const auto place = variables_.find(name);
        if (isOnlyOne && place != variables_.end() && place->second->isCurrent()) {
            place->second->takeSummary(summaries.items[i]);
        }
    }
}

// Returns the variable that libpaso has described. id is 0 if it was not inquired.
StoredVariable &Reader::adopt(const paso_variable_info &info, paso_variable id) {
    auto place = variables_.find(info.name);
    if (place != variables_.end() && !place->second->hasTypeOf(info)) {
        variables_.erase(place);
        place = variables_.end();
    }
    if (place == variables_.end()) {
        auto made = std::make_unique<StoredVariable>(*this, info);
        const std::string_view name = made->name();
        place = variables_.emplace(name, std::move(made)).first;
    }
    StoredVariable &variable = *place->second;
    if (!variable.isCurrent()) {
        variable.update(info, id, keepsSelections_);
    }
    return variable;
}

// Returns this reader's variable for one that may be another engine's, or one that the program has defined.
StoredVariable &Reader::own(Variable &variable) {
    if (variable.origin() == this) {
        return static_cast<StoredVariable &>(variable);
    }
    StoredVariable *stored = findVariable(variable.name());
    if (stored == nullptr || stored->type() != variable.type()) {
        refuse(variable.name(), name() + " has no such variable of type " + typeName(variable.type()));
    }
    return *stored;
}

void Reader::followAttributes() {
    const std::lock_guard lock(mutex_);
    followsAttributes_ = true;
    fetchAttributes();
}

void Reader::skipAttributes() noexcept {
    if (!showsNothing()) {
        attributesEpoch_ = epoch_;
        firstUnfetchedStep_ = step_ + 1;
    }
}

void Reader::fetchAttributes() {
    if (attributesEpoch_ == epoch_ || showsNothing() || (!showsOneStep() && steps() == 0)) {
        return;
    }
    const paso_selection shown = selectShown();
    List<paso_attribute> changed;
    check(paso_attributes(dataset_, &shown, firstUnfetchedStep_, &changed.items, &changed.count));

    std::vector<std::string> strings;
    for (const paso_attribute &attribute : changed) {
        AttributeData data = {fromPaso(attribute.type), attribute.data, attribute.count, !attribute.is_list};
        if (attribute.type == PASO_STRING) {
            const auto *texts = static_cast<const char *const *>(attribute.data);
            strings.assign(texts, texts + attribute.count);
            data.elements = strings.data();
        }
        attributes_.overwrite(attribute.name, data);
    }
    skipAttributes();
}

} // namespace paso::model
