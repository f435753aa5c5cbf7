package engine_test

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable/operator"
)

func configFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func configOf(t *testing.T, yaml string) *engine.Config {
	t.Helper()
	c, err := engine.LoadConfig(configFile(t, "c.yaml", yaml))
	require.NoError(t, err)
	return c
}

// captureLog collects the warnings of a test that is not parallel.
func captureLog(t *testing.T) *strings.Builder {
	var logged strings.Builder
	before := log.Writer()
	t.Cleanup(func() { log.SetOutput(before) })
	log.SetOutput(&logged)
	return &logged
}

// configWrites writes three steps of the arrays u and v.
func configWrites(t *testing.T, io *engine.IO, path string, options ...engine.Option) {
	u, v := apiDefine[float64](t, io, "u", engine.Shape(1000)), apiDefine[float64](t, io, "v", engine.Shape(1000))
	require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Append, options...), 3, func(w *engine.Engine, _ int) error {
		return errors.Join(u.Put(w, apiRamp(0, 1000)), v.Put(w, apiRamp(0, 1000)))
	}))
}

func TestConfigPrecedence(t *testing.T) {
	use := engine.UseConfig(configOf(t, "- {IO: sim, Engine: {Type: bp5, appendaftersteps: 1}}"))
	kept := func(io *engine.IO, options ...engine.Option) int {
		path := apiPath(t)
		configWrites(t, engine.DeclareIO("first"), path)
		configWrites(t, io, path, options...)
		return apiOpen(t, engine.DeclareIO("in"), path, engine.ReadRandomAccess).NumSteps() - 3
	}
	assert.Equal(t, 1, kept(engine.DeclareIO("sim", use, engine.AppendAfterSteps(2))))
	assert.Equal(t, 1, kept(engine.DeclareIO("sim", engine.AppendAfterSteps(2), use)))
	assert.Equal(t, 2, kept(engine.DeclareIO("sim", use), engine.AppendAfterSteps(2)))
	io := engine.DeclareIO("sim", use)
	assert.Equal(t, "BP5", io.EngineType())
	require.NoError(t, io.SetParameter("AppendAfterSteps", "2"))
	assert.Equal(t, 2, kept(io))
}

func TestConfigMistakes(t *testing.T) {
	path := configFile(t, "c.yaml", `- IO: sim
  Engine:
    AppendAfterStep: 1
    Threads: many
    QueueLimit: -1
  Transports: [{Type: File, Libary: stdio}]
  Variables: [{Variable: u, Operations: [{Type: bzip2, blockSize100k: lots}]}]
  Variable: u
`)
	c, err := engine.LoadConfig(path)
	require.NoError(t, err)
	apiRefused(t, apiSecond(engine.DeclareIO("sim", engine.UseConfig(c)).Open(t.Context(), apiPath(t), engine.Write)), engine.ErrInvalid,
		path+`:3: unknown parameter "AppendAfterStep"; the nearest is AppendAfterSteps`, `c.yaml:4: parameter Threads is "many"`,
		`c.yaml:6: unknown transport parameter "Libary"; the nearest is Library`, `c.yaml:7: IO "sim": variable "u"`, `c.yaml:8: unknown key "Variable"`)
	apiRefused(t, apiSecond(engine.LoadConfig(configFile(t, "c.json", "[]"))), engine.ErrInvalid, ".xml")
	apiRefused(t, apiSecond(engine.LoadConfig(path+".xml")), engine.ErrNotFound, path)
	apiRefused(t, apiSecond(engine.LoadConfig(path+".xml")), os.ErrNotExist, path)
	apiRefused(t, apiSecond(engine.DeclareIO("sim", engine.UseConfig(nil)).Open(t.Context(), apiPath(t), engine.Write)), engine.ErrInvalid, "LoadConfig")
	apiRefused(t, apiSecond(engine.DeclareIO("sim").Open(t.Context(), apiPath(t), engine.Write, engine.UseConfig(configOf(t, "# nothing")))), engine.ErrInvalid, "DeclareIO")
}

func TestConfigFailsOnlyTheOpenThatNeedsWhatPasoLacks(t *testing.T) {
	use := engine.UseConfig(configOf(t, `- {IO: good, Transports: [{Type: file, Library: stdio, ProfileUnits: Seconds}]}
- {IO: hdf5, Engine: {Type: HDF5, H5CollectiveMPIO: yes}}
- {IO: typo, Engine: {Type: SSTT}}
- {IO: wan, Transports: [{Type: WAN}]}
- {IO: s3, Transports: [{Type: File, Library: awssdk, endpoint: x}]}
`))
	path := apiPath(t)
	configWrites(t, engine.DeclareIO("good", use), path)
	open := func(name string) error {
		return apiSecond(engine.DeclareIO(name, use).Open(t.Context(), path, engine.Write))
	}
	apiRefused(t, open("hdf5"), errors.ErrUnsupported, `c.yaml:2: IO "hdf5": paso has no engine HDF5`)
	apiRefused(t, open("typo"), engine.ErrInvalid, "c.yaml:3:", "the nearest is SST")
	apiRefused(t, open("wan"), errors.ErrUnsupported, "c.yaml:4:", `transport "WAN"`)
	apiRefused(t, open("s3"), errors.ErrUnsupported, "c.yaml:5:", `library "awssdk"`)

	io := engine.DeclareIO("hdf5", use)
	require.NoError(t, io.SetEngine("BP5"))
	configWrites(t, io, apiPath(t))
}

func TestOperationThatPasoLacksStopsOnlyTheWritingOfItsVariable(t *testing.T) {
	for operations, reason := range map[string]string{"{Type: sz, accuracy: 0.1}": "SZ", "{Type: bzip2}, {Type: bzip2}": "only one"} {
		ctx := t.Context()
		path := apiPath(t)
		use := engine.UseConfig(configOf(t, "- {IO: sim, Variables: [{Variable: p, Operations: ["+operations+"]}]}"))
		refused := func(err error) { apiRefused(t, err, errors.ErrUnsupported, "c.yaml:1:", `variable "p"`, reason) }
		io := engine.DeclareIO("sim", use)
		configWrites(t, io, path)

		w := apiOpen(t, io, apiPath(t), engine.Write)
		p := apiDefine[float64](t, io, "p", engine.Shape(4))
		refused(p.Put(w, apiRamp(0, 4)))
		refused(apiSecond(io.Open(ctx, path, engine.Write)))
		assert.Equal(t, 3, apiOpen(t, io, path, engine.ReadRandomAccess).NumSteps())

		require.NoError(t, io.AddOperation("p", operator.None()))
		r := apiFile(t, io, 1, func(w *engine.Engine, _ int) error { return p.Put(w, apiRamp(0, 4)) })
		assert.Equal(t, apiRamp(0, 4), apiRead[float64](t, r, "p"))
		refused(engine.Copy(ctx, apiOpen(t, engine.DeclareIO("sim", use), apiPath(t), engine.Write), r))
	}
}

func TestConfigWarnsOnlyOfTheIOsInUse(t *testing.T) {
	logged := captureLog(t)
	c, err := engine.LoadConfig(configFile(t, "c.xml", `<adios-config>
<io name="other"><engin/><engine type="BP5">junk<parameter key="Threads" value="many"/></engine></io>
<io name="plain"/>
<io name="sim"><engine type="BP5">Threads=2;
  <parameter key="IPAddress" value="127.0.0.1"/>
  <parameter key="QueueFullPolicy" value="never"/></engine></io>
<IO name="misspelt"/>
</adios-config>`))
	require.NoError(t, err)
	configWrites(t, engine.DeclareIO("plain", engine.UseConfig(c)), apiPath(t))
	assert.Empty(t, logged.String())
	for range 2 {
		configWrites(t, engine.DeclareIO("sim", engine.UseConfig(c)), apiPath(t))
	}
	assert.Contains(t, logged.String(), `c.xml:4: ignored stray text "Threads=2;"`)
	assert.Contains(t, logged.String(), `c.xml:5: ignored unknown parameter "IPAddress"`)
	assert.Contains(t, logged.String(), `c.xml:6: parameter QueueFullPolicy is "never", but must be Block or Discard; engine BP5 ignores it`)
	assert.Equal(t, 3, strings.Count(logged.String(), "\n"))
	apiRefused(t, c.Unused(), engine.ErrInvalid, "stray text", "IPAddress")
	apiRefused(t, apiSecond(engine.DeclareIO("misspelt", engine.UseConfig(c)).Open(t.Context(), apiPath(t), engine.Write)), engine.ErrInvalid, "c.xml:7:")
}

func TestWritersOfOlderFormatsWriteBP5(t *testing.T) {
	for _, name := range []string{"BP3", "BP4"} {
		logged := captureLog(t)
		set := engine.DeclareIO("sim")
		require.NoError(t, set.SetEngine(name))
		configured := engine.DeclareIO("sim", engine.UseConfig(configOf(t, "- {IO: sim, Engine: {Type: "+name+"}}")))
		for _, io := range []*engine.IO{set, configured} {
			logged.Reset()
			path := apiPath(t)
			configWrites(t, io, path)
			require.NoError(t, apiOpen(t, io, path, engine.Append).Close(t.Context()))
			r := apiOpen(t, io, path, engine.ReadRandomAccess)
			assert.Equal(t, "BP5", r.Dataset().Format)
			assert.Equal(t, 3, r.NumSteps())
			assert.Equal(t, 1, strings.Count(logged.String(), "engine "+name+" writes BP5"))
		}
	}
}

func TestParametersThatSayWhereDataGoesDrawAWarning(t *testing.T) {
	for _, c := range []struct {
		name, value string
		warnings    int
	}{
		{"BurstBufferPath", "/nvme", 1}, {"nodelocal", "On", 1}, {"Node-Local", "true", 1},
		{"BurstBufferPath", "", 0}, {"NodeLocal", "Off", 0},
	} {
		logged := captureLog(t)
		io := engine.DeclareIO("sim")
		require.NoError(t, io.SetParameter(c.name, c.value))
		configWrites(t, io, apiPath(t))
		assert.Equal(t, c.warnings, strings.Count(logged.String(), "has no effect"), c)
	}
	assert.ErrorIs(t, engine.DeclareIO("sim").SetParameter("S3Bucket", "runs"), errors.ErrUnsupported)
}

func TestConfigNamesThatTheProgramNeverUses(t *testing.T) {
	logged := captureLog(t)
	c := configOf(t, `- IO: other program
- IO: Simulaton
- IO: probes
  Variables: [{Variable: u}, {Variable: V}]
- IO: plain
`)
	configWrites(t, engine.DeclareIO("plain", engine.UseConfig(c)), apiPath(t))
	assert.Empty(t, logged.String())
	for range 2 {
		configWrites(t, engine.DeclareIO("simulation", engine.UseConfig(c)), apiPath(t))
		configWrites(t, engine.DeclareIO("probes", engine.UseConfig(c)), apiPath(t))
	}
	const undefined = `c.yaml:4: IO "probes" never defines variable "V"; the nearest in the program is "v"`
	assert.Contains(t, logged.String(), `c.yaml:2: IO "Simulaton" is not declared so far, and the program's IO "simulation" has no entry`)
	assert.Contains(t, logged.String(), undefined)
	assert.Equal(t, 2, strings.Count(logged.String(), "\n"))
	apiRefused(t, c.Unused(), engine.ErrInvalid, `c.yaml:1: IO "other program"`,
		`c.yaml:2: IO "Simulaton" is never declared; the nearest in the program is "simulation"`, undefined)

	c = configOf(t, "- {IO: sim, Variables: [{Variable: u}]}")
	configWrites(t, engine.DeclareIO("sim", engine.UseConfig(c)), apiPath(t))
	assert.NoError(t, c.Unused())
}
