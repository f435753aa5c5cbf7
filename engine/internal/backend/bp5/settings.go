package bp5

import "github.com/paso/paso/engine/internal/backend"

// settings are those of a writer.
type settings struct {
	noChecksums bool
	// keepSteps is how many steps Append keeps: -1 all, -2 all but one, and so on.
	keepSteps int
	// These say how many data files the ranks write, in three ways.
	dataFiles, aggregators, ranksPerFile int
	// stripeSize is what the regions of a shared data file start on, or 0 for the file system's block.
	stripeSize int
	// spread is how many data files each rank writes.
	spread int
}

var own = backend.NewSection(settings{keepSteps: -1})

// Parameters are those of a writer.
var Parameters = map[string]backend.Parameter{
	"AggregatorRatio":  backend.Integer(RanksPerFile),
	"AppendAfterSteps": backend.Integer(AppendAfterSteps),
	"Checksums":        backend.OnOff(Checksums),
	"NumAggregators":   backend.Integer(aggregators),
	"NumSubFiles":      backend.Integer(DataFiles),
	"SpreadFiles":      backend.Integer(SpreadFiles),
	"StripeSize":       backend.ByteCount(stripeSize),
	"SubStreams":       backend.Integer(aggregators),
}

// Checksums is documented in package engine.
func Checksums(keep bool) backend.Option {
	return own.Set(func(s *settings) { s.noChecksums = !keep })
}

// AppendAfterSteps is documented in package engine.
func AppendAfterSteps(n int) backend.Option {
	return own.Set(func(s *settings) { s.keepSteps = n })
}

// DataFiles is documented in package engine.
func DataFiles(n int) backend.Option {
	return backend.NotNegative("DataFiles", n, own.Set(func(s *settings) { s.dataFiles = n }))
}

// RanksPerFile is documented in package engine.
func RanksPerFile(n int) backend.Option {
	return backend.NotNegative("RanksPerFile", n, own.Set(func(s *settings) { s.ranksPerFile = n }))
}

// SpreadFiles is documented in package engine.
func SpreadFiles(n int) backend.Option {
	return backend.NotNegative("SpreadFiles", n, own.Set(func(s *settings) { s.spread = n }))
}

// aggregators is DataFiles under another name. If both are given, the smaller counts.
func aggregators(n int) backend.Option {
	return backend.NotNegative("NumAggregators", n, own.Set(func(s *settings) { s.aggregators = n }))
}

func stripeSize(n int) backend.Option {
	return own.Set(func(s *settings) { s.stripeSize = n })
}
