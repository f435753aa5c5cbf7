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

var settingsSection = backend.NewSection(settings{keepSteps: -1})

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

// These make options, which package engine documents.
var (
	Checksums        = backend.Setter(settingsSection, func(s *settings, keep bool) { s.noChecksums = !keep })
	AppendAfterSteps = backend.Setter(settingsSection, func(s *settings, n int) { s.keepSteps = n })
	DataFiles        = backend.NotNegative("DataFiles", backend.Setter(settingsSection, func(s *settings, n int) { s.dataFiles = n }))
	RanksPerFile     = backend.NotNegative("RanksPerFile", backend.Setter(settingsSection, func(s *settings, n int) { s.ranksPerFile = n }))
	SpreadFiles      = backend.NotNegative("SpreadFiles", backend.Setter(settingsSection, func(s *settings, n int) { s.spread = n }))
	// aggregators is DataFiles under another name. If both are given, the smaller counts.
	aggregators = backend.NotNegative("NumAggregators", backend.Setter(settingsSection, func(s *settings, n int) { s.aggregators = n }))
	stripeSize  = backend.Setter(settingsSection, func(s *settings, n int) { s.stripeSize = n })
)
