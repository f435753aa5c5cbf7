// Package bp registers the engines of BP datasets on disk. They are one back end, since
// a reader goes by what it finds, whichever of them the program names. Only BP5 is written.
package bp

import (
	"cmp"
	"context"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bp4"
	"github.com/paso/paso/engine/internal/backend/bp5"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
)

func init() {
	open := Recognise(nil)
	backend.Register(backend.Backend{
		Engines: []backend.Engine{
			{Name: "BP3", Create: Create, Open: open, WriterWarning: writesBP5("BP3")},
			{Name: "BP4", Create: Create, Open: open, WriterWarning: writesBP5("BP4")},
			{Name: "BP5", Create: Create, Open: open},
			{Name: "BPFile", Create: Create, Open: open},
			{Name: "FileStream", Create: Create, Open: open},
		},
		Presets: map[string]backend.Preset{
			"BP":         {Engine: "BPFile"},
			"FileStream": {Engine: "FileStream", Defaults: []backend.Option{backend.OpenTimeout(time.Hour)}},
		},
		Parameters:       bp5.Parameters,
		UnusedParameters: unusedParameters,
	})
}

func writesBP5(engine string) string {
	return "engine " + engine + " writes BP5 in paso; ADIOS2 reads that from 2.9 on, with engine BP5 or File"
}

var unusedParameters = []string{
	"AggregationType", "AsyncOpen", "AsyncTasks", "BeginStepPollingFrequencySecs",
	"BufferChunkSize", "BufferGrowthFactor", "BufferVType", "BurstBufferDrain",
	"BurstBufferVerbose", "CollectiveMetadata", "DirectIO", "DirectIOAlignBuffer", "DirectIOAlignOffset",
	"EnableWriterRerouting", "FlushStepsCount", "GrowthFactor", "InitialBufferSize", "MaxBufferSize", "MaxShmSize",
	"MetadataThreads", "MinDeferredSize", "OneLevelGatherRanksLimit",
	"Profile", "ProfileUnits", "ReaderShortCircuitReads", "ReroutingThresholdFactor", "StatsBlockSize",
	"StreamReader", "UseOneTimeAttributes", "UseSelectiveMetadataAggregation", "Verbose",
}

// Recognise is that of a backend.Backend. It also takes any directory, and waits for a dataset that is not there yet.
func Recognise(next backend.Opener) backend.Opener {
	return disk.Open(next, bp4.BP3, bp4.BP4, bp5.Format)
}

// Create writes BP5. If it cannot, it looks whether what is at the path is why.
func Create(ctx context.Context, request backend.Request) (backend.Sink, error) {
	sink, err := bp5.Create(ctx, request)
	if err == nil {
		return sink, nil
	}
	location := store.Location{Store: store.Local(request.FS), Name: request.Path}
	if files, openErr := disk.OpenFiles(ctx, disk.Place{Location: location}); openErr == nil {
		err = cmp.Or(inTheWay(ctx, files, request.Append), err)
		_ = files.Close() // nothing was written
	}
	return nil, err
}

// inTheWay says why BP5 cannot be written where these files are, or returns nil.
func inTheWay(ctx context.Context, files *disk.Files, appending bool) error {
	const (
		onlyBP5 = "the dataset is %s, and paso appends only to BP5; make a BP5 copy with `paso convert`, and append to that"
		isFile  = "%s is there, whose place a BP5 directory cannot take; move it away, or choose another name"
	)
	// What cannot be read is in the way all the same.
	isBP3, _ := bp4.BP3.Recognizes(ctx, files)
	isBP4, _ := bp4.BP4.Recognizes(ctx, files)
	switch {
	case appending && isBP3:
		return errs.Unsupported(onlyBP5, "BP3")
	case appending && isBP4:
		return errs.Unsupported(onlyBP5, "BP4")
	case isBP3:
		return errs.Invalid(isFile, "a BP3 file")
	case files.Plain:
		return errs.Invalid(isFile, "a file")
	}
	return nil
}
