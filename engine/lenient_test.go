package engine_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/variable/operator"
)

func TestLenientParameters(t *testing.T) {
	for _, c := range []struct {
		name, value string
		means       engine.Option
		warning     string
	}{
		{"Threads", "4.0", engine.Threads(4), "taken for 4"},
		{"NumSubFiles", " 2 files", engine.DataFiles(2), "taken for 2"},
		{"AppendAfterSteps", "3.000000", engine.AppendAfterSteps(3), "taken for 3"},
		{"RendezvousReaderCount", "-1", engine.RendezvousReaders(0), "taken for 0"},
		{name: "QueueLimit", value: "-1", warning: "out of range"},
		{name: "StripeSize", value: "18446744073709551615", warning: "out of range"},
		{name: "RegistrationMethod", value: "screen", warning: "only through a file"},
		{name: "QueueFullPolicy", value: "", warning: "engine File ignores it"},
		{name: "Thread", value: "2", warning: "the nearest is Threads"},
		{name: "Colour", value: "red", warning: `unknown parameter "Colour"`},
		{name: "S3SecretKey", value: "hunter2", warning: "no use for parameter S3SecretKey"},
	} {
		logged := captureLog(t)
		io := engine.DeclareIO("sim", engine.Lenient())
		require.NoError(t, io.SetParameter(c.name, c.value))
		assert.Equal(t, engine.DeclareIO("sim", engine.Lenient(), c.means).Settings(), io.Settings(), c.name)
		for range 2 {
			require.NoError(t, apiOpen(t, io, apiPath(t), engine.Write).Close(t.Context()))
		}
		assert.Contains(t, logged.String(), c.warning)
		assert.Equal(t, 1, strings.Count(logged.String(), "\n"), c.name)
		assert.NotContains(t, logged.String(), "hunter2")
	}
}

func TestLenientIORefusesValuesThatMatter(t *testing.T) {
	for _, c := range [][3]string{
		{"BP5", "Threads", "many"},
		{"BP5", "AppendAfterSteps", "1e3"},
		{"SST", "QueueFullPolicy", "never"},
		{"SST", "SecureStream", "please"},
	} {
		io := engine.DeclareIO("sim", engine.Lenient())
		require.NoError(t, errors.Join(io.SetEngine(c[0]), io.SetParameter(c[1], c[2])))
		apiRefused(t, apiSecond(io.Open(t.Context(), apiPath(t), engine.Write)), engine.ErrInvalid, c[1])
	}
	io := engine.DeclareIO("sim", engine.Lenient())
	require.NoError(t, errors.Join(io.SetParameter("Threads", "many"), io.SetParameter("threads", "2")))
	configWrites(t, io, apiPath(t))
	apiRefused(t, apiSecond(engine.DeclareIO("sim").Open(t.Context(), apiPath(t), engine.Write, engine.Lenient())), engine.ErrInvalid, "DeclareIO")
}

func TestLenientOperators(t *testing.T) {
	for _, c := range [][3]string{
		{"accuracy", "1.0d-3", "zfp:accuracy=0.001"},
		{"Precision", "8.000000", "zfp:precision=8"},
		{"precision", "0", "zfp:precision=64"},
		{"rate", "100", "zfp:precision=64"},
		{"tolerance", "0.1", "zfp:precision=64"},
	} {
		logged := captureLog(t)
		io := engine.DeclareIO("sim", engine.Lenient())
		require.NoError(t, io.AddOperation("u", operator.Operator{Name: "ZFP"}.With(c[0], c[1])))
		path := apiPath(t)
		configWrites(t, io, path)
		loss, err := engine.InquireAttribute[string](apiOpen(t, io, path, engine.ReadRandomAccess), "u/"+operator.LossAttribute)
		require.NoError(t, err)
		assert.Equal(t, c[2], loss)
		assert.Contains(t, logged.String(), "zfp")
	}
	lenient := func() *engine.IO { return engine.DeclareIO("sim", engine.Lenient()) }
	assert.ErrorIs(t, lenient().AddOperation("u", operator.Operator{Name: "sz"}), errors.ErrUnsupported)
	assert.ErrorIs(t, lenient().AddOperation("u", operator.Zstd().With("clevel", "10")), engine.ErrInvalid)
	assert.NoError(t, lenient().AddOperation("u", operator.Zstd().With("nthreads", "0")))
}

func TestLenientIOLeavesOutAnOperatorThatDoesNotFit(t *testing.T) {
	logged := captureLog(t)
	io := engine.DeclareIO("sim", engine.Lenient())
	flags := apiDefine[int8](t, io, "flags", engine.Shape(3))
	require.NoError(t, flags.AddOperation(operator.ZFPRate(2)))
	require.NoError(t, apiDefine[float64](t, io, "time").AddOperation(operator.ZFPRate(2)))
	path := apiPath(t)
	require.NoError(t, apiSteps(t.Context(), apiOpen(t, io, path, engine.Write), 1, func(w *engine.Engine, _ int) error {
		return flags.Put(w, []int8{1, 2, 3})
	}))
	assert.Equal(t, []int8{1, 2, 3}, apiRead[int8](t, apiOpen(t, io, path, engine.ReadRandomAccess), "flags"))
	assert.Equal(t, 1, strings.Count(logged.String(), "stored without operator zfp"))
}

func TestListConfig(t *testing.T) {
	path := configFile(t, "c.xml", `<adios-config>
<operator name="lossy" type="sz"><parameter key="accuracy" value="0.1"/><parameter key="mode" value="abs"/></operator>
<io name="sim"><engine type="HDF5"><parameter key="IdleH5Writer" value="true"/></engine>
  <transport type="File"><parameter key="Library" value="stdio"/></transport>
  <variable name="T"><operation operator="lossy"><parameter key="accuracy" value="0.2"/></operation></variable>
  <engin/></io>
<Io name="misspelt"/>
</adios-config>`)
	sz := operator.Operator{Name: "sz"}.With("mode", "abs")
	listing, err := engine.ListConfig(path)
	require.NoError(t, err)
	assert.Equal(t, engine.ConfigListing{
		IOs: []engine.ConfigIO{{
			Name:       "sim",
			Engine:     "HDF5",
			Parameters: map[string]string{"IdleH5Writer": "true"},
			Transports: []engine.ConfigTransport{{Type: "File", Parameters: map[string]string{"Library": "stdio"}}},
			Operations: []engine.ConfigOperation{{Variable: "T", Operator: sz.With("accuracy", "0.2")}},
			Warnings:   []string{path + `:6: unknown element "engin" in <io>; the nearest is engine`},
		}},
		Operators: map[string]operator.Operator{"lossy": sz.With("accuracy", "0.1")},
		Warnings:  []string{path + `:7: unknown element "Io" in <adios-config>; the nearest is io`},
	}, listing)

	listing, err = engine.ListConfig(configFile(t, "settings.json", "{}"))
	require.NoError(t, err)
	assert.Empty(t, listing.IOs)
	assert.Len(t, listing.Warnings, 1)
}
