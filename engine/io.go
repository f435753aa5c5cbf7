package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/file"
	"github.com/paso/paso/engine/internal/backend/series"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/config"
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/engine/internal/tools"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
)

// IO holds the variables, attributes and settings of one kind of output or
// input. It can open any number of datasets.
type IO struct {
	name        string
	setup       *config.Setup
	definitions *core.Definitions
	variables   map[string]any // each a *Variable of its own type
}

// DeclareIO returns an IO that reads and writes BP5 files, with checksums and
// statistics, on all cores.
func DeclareIO(name string, options ...Option) *IO {
	io := &IO{
		name:        name,
		setup:       config.NewSetup(name, file.Name),
		definitions: core.NewDefinitions(name),
		variables:   map[string]any{},
	}
	var configFile *config.File
	for _, option := range options {
		io.setup.Apply(option.apply)
		configFile = cmp.Or(option.file, configFile)
	}
	io.definitions.SetColumnMajor(io.setup.Settings().ColumnMajor)
	if configFile != nil {
		io.setup.UseFile(configFile, io.definitions)
	}
	return io
}

// Name returns the name that the IO was declared with.
func (io *IO) Name() string { return io.name }

// EngineType returns the name of the engine that Open will use.
func (io *IO) EngineType() string { return io.setup.EngineName() }

// SetEngine chooses where steps go to or come from, in any letter case:
//
//   - "BP5", "BP", "BPFile" or "FileStream": a dataset on disk. A writer writes BP5, and a
//     reader reads BP5, BP4 or BP3, whichever it finds. "BP4" and "BP3" are the same, but warn a writer.
//   - "NERSC", "ILDG", "SciDAC", "MILC", "openQCD" or "Raw": a file of lattice QCD.
//   - "File", the default: BP5, or a lattice file. A reader goes by the content, and a
//     writer by the extensions .nersc, .ildg, .scidac, .milc and .openqcd.
//   - "SST": a live stream between processes, either of which may be ADIOS2.
//   - "Inline": memory, between a writer and a reader that this IO opens. Several such pairs go by their names.
//     Open the reader first: while there is none, only the latest step is kept.
//   - "Null" or "NullCore": nowhere.
//
// As in ADIOS2, "InSituAnalysis", "CodeCoupling", "InSituViz" and "InSituVisualization"
// are SST with other defaults, and a reader of "FileStream" waits an hour for its
// dataset. What has been set already stays as it is. See docs/config.md.
//
// After an error, Open fails too.
func (io *IO) SetEngine(name string) error { return io.setup.SetEngine(name) }

// SetParameter sets one of ADIOS2's engine parameters, in any letter case. Those
// that paso has no use for are accepted; docs/adios2.md lists both kinds. Any
// other name is an error that suggests the nearest, unless the IO is [Lenient].
// After an error, Open fails too.
func (io *IO) SetParameter(name, value string) error { return io.setup.SetParameter(name, value) }

// SetParameters calls SetParameter for each entry, and returns the first error.
func (io *IO) SetParameters(values map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if err := io.SetParameter(name, values[name]); err != nil {
			return err
		}
	}
	return nil
}

// Mode says what Open does with a dataset.
type Mode uint8

const (
	// Write starts a dataset, and empties one that is there.
	Write Mode = iota + 1
	// Replace writes a dataset aside, and puts it in the old one's place when
	// Close succeeds, with the old one's permissions. Until then readers see the old one.
	// It stays if the new one has no step, or lost one.
	Replace
	// Append adds steps to a dataset, or starts one. See [AppendAfterSteps].
	// Variables and attributes keep the types that they have in the kept steps. An
	// array keeps its statistics and its operator, or the lack of them, whatever the settings now say.
	Append
	// Read takes one step after the other, and follows a writer that is still at work.
	Read
	// ReadRandomAccess takes any of the steps that were there at Open, without BeginStep.
	ReadRandomAccess
)

func (m Mode) String() string {
	if m < Write || m > ReadRandomAccess {
		return fmt.Sprintf("Mode(%d)", uint8(m))
	}
	return [...]string{"Write", "Replace", "Append", "Read", "ReadRandomAccess"}[m-1]
}

// Open opens a dataset. The options apply to it alone, on top of the IO's.
// The caller must Close the result. With [Ranks], it is collective.
//
// For a reader of files, a path such as "out_*.bp" is a pattern, unless something has that very name.
// The datasets that it matches, with their numbers in natural order, are opened as by [IO.OpenAll].
// A reader's path may be a URL, if the program imports engine/remote.
func (io *IO) Open(ctx context.Context, path string, mode Mode, options ...Option) (*Engine, error) {
	e := &Engine{io: io, path: urls.Redact(path), mode: mode}
	if err := io.open(ctx, e, []string{path}, options); err != nil {
		return nil, e.named(tools.AdviseRepair(ctx, io.setup.Settings().FS, path, err))
	}
	return e, nil
}

func (io *IO) open(ctx context.Context, e *Engine, paths []string, options []Option) error {
	request, engine, mistake := io.request(ctx, paths[0], e.mode, options)
	if len(paths) > 1 {
		request.Path = e.path
	}
	switch {
	case e.mode >= Read && engine.HasDatasets():
		engine.Open = series.Opener(paths, engine.Open)
	case len(paths) > 1:
		mistake = cmp.Or(mistake, errs.Invalid("only a reader of files can open several as one"))
	}
	ranks, err := collective.Join(ctx, request.Comm)
	if err != nil {
		return err
	}
	request.Team = ranks
	if request.Async && ranks.CallerOnly() {
		request.Async = false
		if ranks.Rank() == 0 && e.mode < Read {
			slog.Warn("paso: AsyncWrite is off: with several ranks, it needs MPI_Init_thread with MPI_THREAD_MULTIPLE")
		}
	}
	io.setup.StartLogging(ranks.Rank())
	io.setup.Warn((*config.File).Missed)
	// The call's name has what the ranks must have in common.
	call := fmt.Sprintf("Open of %q in mode %v (engine %s, AsyncWrite %v, Statistics %v, IgnoreFlattenSteps %v, SelectSteps %q)",
		filepath.Clean(e.path), e.mode, io.EngineType(), request.Async, !request.NoStatistics, request.IgnoreFlatten, request.SelectSteps)
	ownCores, err := ranks.AgreeOnCores(ctx, call, mistake)
	if err == nil {
		request.Threads = cmp.Or(request.Threads, ownCores)
		err = e.start(ctx, engine, request)
	}
	if err != nil {
		return errors.Join(err, ranks.Close())
	}
	return nil
}

func (e *Engine) start(ctx context.Context, engine backend.Engine, request backend.Request) (err error) {
	if e.mode < Read {
		e.writer, err = core.NewWriter(ctx, engine.Create, request, e.io.definitions)
		return err
	}
	source, err := engine.Open(ctx, request)
	if err == nil {
		e.reader, err = core.NewReader(ctx, source, &request)
	}
	return err
}

// request returns what Open asks of which engine. The request is of use also with an error.
func (io *IO) request(ctx context.Context, path string, mode Mode, options []Option) (backend.Request, backend.Engine, error) {
	request := backend.Request{
		Path:     path,
		Append:   mode == Append,
		Replace:  mode == Replace,
		Random:   mode == ReadRandomAccess,
		Settings: io.setup.Settings(),
	}
	var mistake error
	for _, option := range options {
		mistake = cmp.Or(mistake, option.apply.ApplyTo(&request.Settings))
		if option.file != nil && option.file != io.setup.File() {
			mistake = cmp.Or(mistake, errs.Invalid("UseConfig is an option of DeclareIO, not of Open"))
		}
	}
	direction := config.Reading
	switch mode {
	case Write, Replace, Append:
		direction = config.Writing
		mistake = cmp.Or(mistake, io.definitions.CheckOperations())
	case Read, ReadRandomAccess:
	default:
		mistake = cmp.Or(mistake, errs.Invalid("%v is not a mode", mode))
	}
	engine, err := io.setup.Engine(&request, direction)
	return request, engine, cmp.Or(mistake, err, ctx.Err())
}
