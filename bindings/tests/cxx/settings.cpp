// What a program says about its data: attributes, groups, operators and config files.
#include "scenario.h"

#include <cmath>

namespace {

void writeAttributes(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto density = io.DefineVariable<double>("mesh/fluid/density");
    auto count = io.DefineVariable<int>("mesh/count");
    const std::string axes[] = {"x", "", "a longer name"};
    io.DefineAttribute<std::string>("mesh/axes", axes, 3);
    io.DefineAttribute<std::string>("one of a list", axes, 1);
    io.DefineAttribute<std::string>("unit", "kg/m^3", density.Name());
    io.DefineAttribute<double>("scale", 0.1, density.Name(), "::");
    io.DefineAttribute<int>("removed", 1);
    say(io.RemoveAttribute("removed"), io.RemoveAttribute("removed"), io.AvailableAttributes());

    auto writer = io.Open("attributes.bp", Mode::Write);
    for (int step = 0; step < 3; step++) {
        writer.BeginStep();
        io.DefineAttribute<int>("changing", 10 * step, "", "/", true);
        io.DefineAttribute<float>("lengthening", ramp<float>(step + 1).data(), step + 1, "", "/", true);
        io.DefineAttribute<int>("since " + std::to_string(step), step);
        writer.Put(density, 1.5);
        writer.Put(count, step);
        writer.EndStep();
    }
    writer.Close();
}

// AvailableAttributes is left out: in ADIOS2 it finds none.
void sayGroups(adios2::IO &io) {
    auto group = io.InquireGroup('/');
    say(group.AvailableGroups(), group.AvailableVariables());
    auto mesh = group.InquireGroup("mesh");
    say(mesh.InquirePath(), mesh.AvailableGroups(), mesh.AvailableVariables());
    say(mesh.InquireVariable<int>("count").Name(), bool(mesh.InquireVariable<int>("absent")));
    mesh.setPath("mesh/fluid");
    say(mesh.AvailableVariables(), mesh.InquireVariable<double>("density").Name());
}

void readAttributes(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("in");
    auto reader = io.Open("attributes.bp", Mode::Read);
    while (reader.BeginStep() == adios2::StepStatus::OK) {
        say(io.AvailableAttributes());
        say(io.InquireAttribute<int>("changing").Data(), io.InquireAttribute<float>("lengthening").Data());
        say(bool(io.InquireAttribute<int>("since 1")), bool(io.InquireAttribute<double>("changing")));
        reader.EndStep();
    }
    reader.Close();

    auto whole = adios.DeclareIO("whole");
    reader = whole.Open("attributes.bp", Mode::ReadRandomAccess);
    say(whole.AvailableAttributes(), whole.AttributeType("changing"), whole.AttributeType("absent"));
    say(whole.AvailableAttributes("mesh/fluid/density"), whole.AvailableAttributes("mesh/fluid/density", "::", true));
    auto single = whole.InquireAttribute<std::string>("one of a list");
    say(whole.InquireAttribute<std::string>("mesh/axes").Data(), single.Data(), single.IsValue());
    sayGroups(whole);
    reader.Close();
}

const size_t waveCount = 4096;

std::vector<double> wave() {
    auto cells = ramp(waveCount);
    for (double &cell : cells) {
        cell = std::sin(cell / 100);
    }
    return cells;
}

void writeWaves(const World &world, adios2::IO &io, const std::string &path) {
    const auto cells = wave();
    auto writer = io.Open(path, Mode::Write);
    writer.BeginStep();
    for (const auto &entry : io.AvailableVariables(true)) {
        auto variable = io.InquireVariable<double>(entry.first);
        variable.SetSelection({{waveCount * world.rank}, {waveCount}});
        writer.Put(variable, cells.data());
    }
    writer.EndStep();
    writer.Close();
}

// Says how near each variable is to what was written, which shows whether a lossy operator was at work.
void sayWaves(adios2::IO io, const std::string &path) {
    const auto exact = wave();
    auto reader = io.Open(path, Mode::ReadRandomAccess);
    for (const auto &entry : io.AvailableVariables(true)) {
        const auto cells = fetch(reader, io.InquireVariable<double>(entry.first));
        double error = 0;
        for (size_t i = 0; i < cells.size(); i++) {
            error = std::max(error, std::abs(cells[i] - exact[i % waveCount]));
        }
        say(path, entry.first, cells.size(), "exact", error == 0, "near", error <= 0.01);
    }
    reader.Close();
}

void writeOperators(const World &world) {
    auto adios = world.adios();
    auto io = adios.DeclareIO("out");
    auto zfp = adios.DefineOperator("lossy", "zfp");
    say(zfp.Type(), bool(adios.InquireOperator("lossy")), bool(adios.InquireOperator("absent")));
    io.AddOperation("by the IO", "zfp", {{"accuracy", "0.01"}});
    std::map<std::string, adios2::Variable<double>> variables;
    for (const char *name : {"by handle", "by name", "by the IO", "lossless", "removed"}) {
        variables[name] = io.DefineVariable<double>(name, {waveCount * world.size});
    }
    say(variables["by handle"].AddOperation(zfp, {{"accuracy", "0.01"}}));
    variables["by name"].AddOperation("zfp", {{"rate", "20"}});
    variables["lossless"].AddOperation("bzip2");
    variables["removed"].AddOperation("zfp", {{"accuracy", "0.01"}});
    variables["removed"].RemoveOperations();
    for (const auto &entry : variables) {
        for (const auto &operation : entry.second.Operations()) {
            say(entry.first, operation.Type(), operation.Parameters());
        }
    }
    writeWaves(world, io, "operators.bp");
}

void readOperators(const World &world) {
    sayWaves(world.adios().DeclareIO("in"), "operators.bp");
}

const char *const xmlConfig = R"(<?xml version="1.0"?>
<adios-config>
  <io name="out">
    <engine type="BP5">
      <parameter key="NumAggregators" value="1"/>
      <parameter key="NobodyKnowsThis" value="1"/>
    </engine>
    <transport type="File"><parameter key="Library" value="POSIX"/></transport>
    <variable name="lossy">
      <operation type="zfp"><parameter key="accuracy" value="0.01"/></operation>
    </variable>
  </io>
  <io name="unused"><engine type="DataMan"/></io>
</adios-config>
)";

const char *const yamlConfig = R"(---
- IO: "out"
  Engine:
    Type: BP5
    NumAggregators: 1
    NobodyKnowsThis: 1
  Variables:
    - Variable: lossy
      Operations:
        - Type: zfp
          accuracy: 0.01
- IO: "unused"
  Engine:
    Type: DataMan
)";

void writeConfigured(const World &world) {
    world.writeFile("config.xml", xmlConfig);
    world.writeFile("config.yaml", yamlConfig);
    for (const std::string format : {"xml", "yaml"}) {
        auto adios = world.adios("config." + format);
        auto io = adios.DeclareIO("out");
        auto other = adios.DeclareIO("other");
        say(format, io.InConfigFile(), io.EngineType(), io.Parameters());
        say(other.InConfigFile(), other.EngineType(), adios.DeclareIO("unused").EngineType(), adios.AtIO("out").Name());
        other.SetParameters({{"Threads", "1"}, {"StatsLevel", "0"}});
        other.SetParameter("Threads", "2");
        say(other.Parameters());
        other.ClearParameters();
        say(other.Parameters());

        io.DefineVariable<double>("lossy", {waveCount * world.size});
        io.DefineVariable<double>("plain", {waveCount * world.size});
        writeWaves(world, io, format + ".bp");
    }
}

void readConfigured(const World &world) {
    for (const std::string format : {"xml", "yaml"}) {
        sayWaves(world.adios("config." + format).DeclareIO("out"), format + ".bp");
    }
}

Scenario attributes("attributes", writeAttributes, readAttributes);
Scenario operators("operators", writeOperators, readOperators);
Scenario configured("configured", writeConfigured, readConfigured);

} // namespace
