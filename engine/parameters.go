package engine

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/suggest"
)

// SetParameter sets one of ADIOS2's engine parameters, in any letter case. Those
// that paso has no use for are accepted; docs/adios2.md lists both kinds. Any
// other name is an error that suggests the nearest. After an error, Open fails too.
func (io *IO) SetParameter(name, value string) error { return io.refuse(io.setParameter(name, value)) }

func (io *IO) setParameter(name, value string) error {
	known, err := lookUp("parameter", name, parameters)
	if err != nil {
		return err
	}
	option, wanted := parameters[known](strings.TrimSpace(value))
	if wanted != "" {
		return errs.Invalid("parameter %s is %q, but must be %s", known, value, wanted)
	}
	return io.apply(option)
}

// SetParameters calls SetParameter for each entry, and returns the first error.
func (io *IO) SetParameters(values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := io.SetParameter(name, values[name]); err != nil {
			return err
		}
	}
	return nil
}

// parameter turns a text into an option, or says what the text should have been.
type parameter func(value string) (option Option, wanted string)

var parameters = withUnused(map[string]parameter{
	"AggregatorRatio":             integer(RanksPerFile),
	"AlwaysProvideLatestTimestep": onOff(LatestStepOnly),
	"AppendAfterSteps":            integer(AppendAfterSteps),
	"AsyncWrite":                  asyncWrite,
	"Checksums":                   onOff(Checksums),
	"ControlInterface":            anInterface(func(i *backend.Interfaces) *string { return &i.Control }),
	"DataInterface":               anInterface(func(i *backend.Interfaces) *string { return &i.Data }),
	"FirstTimestepPrecious":       onOff(FirstStepPrecious),
	"FlattenSteps":                onOff(FlattenSteps),
	"IgnoreFlattenSteps":          onOff(IgnoreFlattenSteps),
	"LatticeByteOrder":            oneOf(map[string]Option{"Big": LatticeByteOrder(binary.BigEndian), "Little": LatticeByteOrder(binary.LittleEndian)}),
	"LatticeCheck":                oneOf(map[string]Option{"All": LatticeCheck(CheckAll), "Sums": LatticeCheck(CheckSums), "Nothing": LatticeCheck(CheckNothing)}),
	"LatticeDropAttributes":       onOff(LatticeDropAttributes),
	"LatticePrecision":            integer(LatticePrecision),
	"LatticeRanks":                integer(LatticeRanks),
	"LatticeReadBack":             onOff(LatticeReadBack),
	"LatticeRows":                 integer(LatticeRows),
	"MaxOpenFilesAtOnce":          integer(MaxOpenFiles),
	"NetworkInterface":            anInterface(func(i *backend.Interfaces) *string { return &i.Network }),
	"NumAggregators":              integer(aggregators),
	"NumSubFiles":                 integer(DataFiles),
	"OpenTimeoutSecs":             seconds(OpenTimeout),
	"PeerTimeoutSecs":             seconds(PeerTimeout),
	"QueueFullPolicy":             oneOf(map[string]Option{"Block": DiscardWhenFull(false), "Discard": DiscardWhenFull(true)}),
	"QueueLimit":                  integer(QueueLimit),
	"ReaderTimeoutSecs":           seconds(ReaderTimeout),
	"RawOffset":                   integer(RawOffset),
	"RegistrationMethod":          oneOf(map[string]Option{"File": {}}),
	"RendezvousReaderCount":       integer(RendezvousReaders),
	"ReserveQueueLimit":           integer(ReserveSteps),
	"SecureStream":                onOff(SecureStream),
	"SelectSteps":                 text(SelectSteps),
	"SharedMemory":                onOff(SharedMemory),
	"SpeculativePreloadMode":      oneOf(map[string]Option{"On": Preload(true), "Off": Preload(false), "Auto": Preload(false)}),
	"SpreadFiles":                 integer(SpreadFiles),
	"StatsLevel":                  integer(func(level int) Option { return Statistics(level > 0) }),
	"StepDistributionMode":        oneOf(map[string]Option{"AllToAll": Distribute(AllToAll), "RoundRobin": Distribute(RoundRobin), "OnDemand": Distribute(OnDemand)}),
	"StripeSize":                  byteCount(stripeSize),
	"SubStreams":                  integer(aggregators),
	"Threads":                     integer(Threads),
})

// unusedParameters tune parts of ADIOS2 that paso does not have. Ignoring them
// changes neither what is stored nor what is read.
var unusedParameters = []string{
	"AggregationType", "AsyncOpen", "AsyncTasks", "BeginStepPollingFrequencySecs",
	"BufferChunkSize", "BufferGrowthFactor", "BufferVType", "BurstBufferDrain", "BurstBufferPath",
	"BurstBufferVerbose", "CollectiveMetadata", "DirectIO", "DirectIOAlignBuffer", "DirectIOAlignOffset",
	"EnableWriterRerouting", "FlushStepsCount", "GrowthFactor", "InitialBufferSize", "MaxBufferSize", "MaxShmSize",
	"MetadataThreads", "MinDeferredSize", "NodeLocal", "Node-Local", "OneLevelGatherRanksLimit",
	"Profile", "ProfileUnits", "ReaderShortCircuitReads", "ReroutingThresholdFactor", "StatsBlockSize",
	"StreamReader", "UseOneTimeAttributes", "UseSelectiveMetadataAggregation", "Verbose",
	// SST's:
	"CompressionMethod", "ControlModule", "ControlTransport", "CPCommPattern", "DataTransport", "MarshalMethod",
	"MercuryProtocol", "SpecAutoNodeThreshold", "WANDataTransport",
	// Of older ADIOS2, and still in its sample config files:
	"MaxStreamsPerApp", "ReaderID", "WriterID",
}

func withUnused(table map[string]parameter) map[string]parameter {
	for _, name := range unusedParameters {
		table[name] = func(string) (Option, string) { return Option{}, "" }
	}
	return table
}

func integer(option func(int) Option) parameter {
	return func(value string) (Option, string) {
		n, err := strconv.Atoi(value)
		if err != nil {
			return Option{}, "a whole number"
		}
		return option(n), ""
	}
}

// byteCount takes a number with one of ADIOS2's units, in any letter case, or with none.
func byteCount(option func(int) Option) parameter {
	return func(value string) (Option, string) {
		digits := strings.TrimRightFunc(value, unicode.IsLetter)
		unit := map[string]int{"": 1, "b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30}[strings.ToLower(value[len(digits):])]
		n, err := strconv.ParseUint(strings.TrimSpace(digits), 10, 32)
		if err != nil || unit == 0 {
			return Option{}, "a number of bytes, such as 65536 or 4MB"
		}
		return option(int(n) * unit), ""
	}
}

func stripeSize(n int) Option {
	return set(func(s *backend.Settings) { s.StripeSize = n })
}

// seconds takes a negative number for the default, as ADIOS2 does.
func seconds(option func(time.Duration) Option) parameter {
	const century = 100 * 365 * 24 * 3600
	return func(value string) (Option, string) {
		s, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(s) {
			return Option{}, "a number of seconds"
		}
		return option(time.Duration(min(max(s, 0), century) * float64(time.Second))), ""
	}
}

func onOff(option func(bool) Option) parameter {
	return func(value string) (Option, string) {
		switch strings.ToLower(value) {
		case "on", "true", "yes", "1":
			return option(true), ""
		case "off", "false", "no", "0":
			return option(false), ""
		}
		return Option{}, "On or Off"
	}
}

// aggregators is DataFiles under another name. If both are given, the smaller counts.
func aggregators(n int) Option {
	return setCount("NumAggregators", n, func(s *backend.Settings) *int { return &s.Aggregators })
}

// asyncWrite also takes the names of ADIOS2's strategies.
func asyncWrite(value string) (Option, string) {
	switch strings.ToLower(value) {
	case "naive", "guided", "auto":
		return AsyncWrite(true), ""
	case "sync":
		return AsyncWrite(false), ""
	}
	return onOff(AsyncWrite)(value)
}

func text(option func(string) Option) parameter {
	return func(value string) (Option, string) { return option(value), "" }
}

func anInterface(which func(*backend.Interfaces) *string) parameter {
	return text(func(name string) Option {
		return set(func(s *backend.Settings) { *which(&s.Stream.Interfaces) = name })
	})
}

func oneOf(options map[string]Option) parameter {
	return func(value string) (Option, string) {
		known, err := lookUp("value", value, options)
		if err != nil {
			return Option{}, strings.Join(slices.Sorted(maps.Keys(options)), " or ")
		}
		return options[known], ""
	}
}

// lookUp returns the key of a table that name spells, or an error with the nearest.
func lookUp[V any](what, name string, table map[string]V) (string, error) {
	wanted := strings.TrimSpace(name)
	nearest := suggest.Nearest(wanted, slices.Sorted(maps.Keys(table)))
	if !strings.EqualFold(nearest, wanted) {
		return "", errs.Invalid("unknown %s %q; the nearest is %s", what, name, nearest)
	}
	return nearest, nil
}
