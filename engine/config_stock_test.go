package engine_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/cxx"
	"github.com/paso/paso/internal/testing/testenv"
)

// configJudge does with stock what the test does with paso, and prints each IO's engine.
const configJudge = `
import sys, numpy, adios2.bindings as a
config, folder, *names = sys.argv[1:]
for configured in (False, True):
    run = a.ADIOS(config) if configured else a.ADIOS()
    engines = []
    for name in names:
        io = run.DeclareIO(name)
        if name == "overridden" and configured:
            io.SetEngine("BP5")
            io.SetParameter("AppendAfterSteps", "2")
        engines.append(io.EngineType())
        if name == "virtual":
            continue
        ramp = numpy.arange(1000.0)
        variables = [io.DefineVariable(v, ramp, [1000], [0], [1000]) for v in "uv"]
        w = io.Open(f"{folder}/{name}.bp", a.Mode.Append)
        for step in range(3):
            w.BeginStep()
            for v in variables:
                w.Put(v, ramp, a.Mode.Sync)
            w.EndStep()
        w.Close()
print(*engines)
`

var configsForStock = map[string]string{"c.xml": `<?xml version="1.0"?>
<adios-config>
  <io name="rewound"><engine type="bp5"><parameter key="appendaftersteps" value="1"/></engine>
    <transport type="File"><parameter key="Library" value="posix"/></transport></io>
  <io name="overridden"><engine type="Null"><parameter key="AppendAfterSteps" value="1"/></engine></io>
  <io name="nowhere"><engine type="Null"/></io>
  <io name="virtual"><engine type="InSituAnalysis"/></io>
  <io name="packed"><engine type="BP5"><parameter key="AppendAfterSteps" value="0"/></engine>
    <variable name="u"><operation operator="small"><parameter key="blockSize100k" value="3"/></operation></variable>
    <variable name="v"><operation operator="small"/></variable></io>
  <operator name="small" type="BZip2"><parameter key="blockSize100k" value="7"/></operator>
</adios-config>`, "c.yaml": `
- IO: rewound
  Engine: {Type: bp5, appendaftersteps: 1}
  Transports: [{Type: File, Library: posix}]
- {IO: overridden, Engine: {Type: "Null", AppendAfterSteps: 1}}
- {IO: nowhere, Engine: {Type: Null}}
- {IO: virtual, Engine: {Type: InSituAnalysis}}
- IO: packed
  Engine: {Type: BP5, AppendAfterSteps: 0}
  Variables:
    - {Variable: u, Operations: [{Type: bzip2, blockSize100k: 3}]}
    - {Variable: v, Operations: [{Type: bzip2, blockSize100k: 7}]}
`}

func TestConfigChoosesWhatStockChooses(t *testing.T) {
	python := filepath.Join(testenv.ADIOS2(t), "bin", "python")
	names := []string{"rewound", "overridden", "nowhere", "virtual", "packed"}
	for name, text := range configsForStock {
		t.Run(name, func(t *testing.T) {
			path, theirs, ours := configFile(t, name, text), t.TempDir(), t.TempDir()
			judge := exec.CommandContext(t.Context(), python, append([]string{"-c", configJudge, path, theirs}, names...)...)
			judge.Env, judge.Stderr = cxx.Loopback(), t.Output()
			out, err := judge.Output()
			require.NoError(t, err)
			engines := strings.Fields(strings.ToLower(string(out)))
			require.Len(t, engines, len(names))

			c, err := engine.LoadConfig(path)
			require.NoError(t, err)
			for i, name := range names {
				io := engine.DeclareIO(name, engine.UseConfig(c))
				if name == "overridden" {
					require.NoError(t, errors.Join(io.SetEngine("BP5"), io.SetParameter("AppendAfterSteps", "2")))
				}
				assert.Equal(t, engines[i], strings.ToLower(io.EngineType()), name)
				if name != "virtual" {
					dataset := name + ".bp"
					configWrites(t, engine.DeclareIO("first"), filepath.Join(ours, dataset))
					configWrites(t, io, filepath.Join(ours, dataset))
					assert.Equal(t, configOutcome(t, filepath.Join(theirs, dataset)), configOutcome(t, filepath.Join(ours, dataset)), name)
				}
			}
			assert.Equal(t, [3]int{3, 3, 3}, configOutcome(t, filepath.Join(ours, "packed.bp")))
		})
	}
}

// configOutcome counts a dataset's steps, and its bzip2 streams of block size 3 and of 7.
func configOutcome(t *testing.T, path string) [3]int {
	data, err := os.ReadFile(filepath.Join(path, "data.0"))
	require.NoError(t, err)
	steps := apiOpen(t, engine.DeclareIO("in"), path, engine.ReadRandomAccess).NumSteps()
	return [3]int{steps, strings.Count(string(data), "BZh31AY&SY"), strings.Count(string(data), "BZh71AY&SY")}
}

// listingJudge prints the engine and parameters that stock gives the IO "a".
const listingJudge = `
import sys, json, adios2.bindings as a
for config in sys.argv[1:]:
    run = a.ADIOS(config)
    io = run.DeclareIO("a")
    parameters = {key.lower(): value for key, value in sorted(io.Parameters().items())}  # as its engines read them
    print(json.dumps({"Engine": io.EngineType(), "Parameters": parameters}))
`

func TestRepeatsAndStrayTextComeOutAsInStock(t *testing.T) {
	python := filepath.Join(testenv.ADIOS2(t), "bin", "python")
	var paths []string
	for _, more := range []string{
		`<parameter key="Threads" value="3"/></engine>`,
		`<parameter key="threads" value="3"/></engine>`,
		`<parameter key="THREADS" value="3"/></engine>`,
		`</engine></io><io name="a"><engine type="BP4"><parameter key="Threads" value="3"/></engine>`,
		`</engine></io><io name="a"><engine type="SST"><parameter key="QueueLimit" value="3"/></engine>`,
		`Threads=3; <!-- old ---><parameter key="Note" value="R&D &amp; <more>" value="again"/><buffer size="3"/></engine>`,
	} {
		text := `<adios-config><io name="a"><engine type="BP5"><parameter key="Threads" value="2"/>` + more + `</io></adios-config>`
		paths = append(paths, configFile(t, "c.xml", text))
	}
	for _, more := range []string{"- {IO: a, Engine: {Threads: 3}}", "  Engine: {Type: SST}", "---\n- {IO: a, Engine: {Type: SST}}"} {
		paths = append(paths, configFile(t, "c.yaml", "- IO: a\n  Engine: {Type: BP5, Threads: 2, StatsLevel: 0}\n"+more))
	}
	judge := exec.CommandContext(t.Context(), python, append([]string{"-c", listingJudge}, paths...)...)
	judge.Env = cxx.Loopback()
	judge.Stderr = t.Output()
	out, err := judge.Output()
	require.NoError(t, err)
	answers := json.NewDecoder(bytes.NewReader(out))
	for _, path := range paths {
		var theirs engine.ConfigIO
		require.NoError(t, answers.Decode(&theirs))
		listing, err := engine.ListConfig(path)
		require.NoError(t, err)
		require.Len(t, listing.IOs, 1)
		ours := listing.IOs[0]
		parameters := map[string]string{}
		for key, value := range ours.Parameters {
			parameters[strings.ToLower(key)] = value
		}
		assert.Equal(t, theirs.Engine, ours.Engine)
		assert.Equal(t, theirs.Parameters, parameters)
		assert.NotEmpty(t, append(ours.Warnings, listing.Warnings...))
	}
}
