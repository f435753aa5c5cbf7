package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/engine/internal/config"
	"github.com/paso/paso/engine/internal/core"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// IO holds the variables, attributes and settings of one kind of output or
// input. It can open any number of datasets.
type IO struct {
	name        string
	engine      string
	settings    backend.Settings
	applied     []Option // to the defaults, which gave the settings
	definitions *core.Definitions
	variables   map[string]any // each a *Variable of its own type
	// err is the first mistake in SetEngine or SetParameter. Open reports it
	// again, so that a setting is never ignored for want of an error check.
	err   error
	lacks []lack // of its config file
}

// DeclareIO returns an IO that reads and writes BP5 files, with checksums and
// statistics, on all cores.
func DeclareIO(name string, options ...Option) *IO {
	io := &IO{
		name:        name,
		engine:      defaultEngine,
		definitions: core.NewDefinitions(name),
		variables:   map[string]any{},
		settings:    defaultSettings(new(sync.Map)),
	}
	for _, option := range options {
		_ = io.refuse(io.apply(option))
	}
	io.definitions.SetColumnMajor(io.settings.ColumnMajor)
	io.applyConfig()
	return io
}

func defaultSettings(meeting *sync.Map) backend.Settings {
	return backend.Settings{
		KeepSteps: -1, FS: vfs.OS, Meeting: meeting,
		Stream: backend.StreamSettings{Readers: 1, PeerTimeout: defaultPeerTimeout},
	}
}

func (io *IO) apply(option Option) error {
	io.applied = append(io.applied, option)
	return option.applyTo(&io.settings)
}

// applyBeneath applies options as if they had come before all others.
func (io *IO) applyBeneath(options []Option) {
	all := slices.Concat(options, io.applied)
	io.settings, io.applied = defaultSettings(io.settings.Meeting), nil
	for _, option := range all {
		_ = io.apply(option) // a mistake was reported the first time
	}
}

// Name returns the name that the IO was declared with.
func (io *IO) Name() string { return io.name }

// EngineType returns the name of the engine that Open will use.
func (io *IO) EngineType() string { return io.engine }

// SetEngine chooses where steps go to or come from, in any letter case:
//
//   - "BP5", "BP", "BPFile" or "FileStream": a dataset on disk. A writer writes BP5, and a
//     reader reads BP5, BP4 or BP3, whichever it finds. "BP4" and "BP3" are the same to a reader.
//   - "NERSC", "ILDG", "SciDAC", "MILC", "openQCD" or "Raw": a file of lattice QCD.
//   - "File", the default: BP5, or a lattice file. A reader goes by the content, and a
//     writer by the extensions .nersc, .ildg, .scidac, .milc and .openqcd.
//   - "SST": a live stream between processes, either of which may be ADIOS2.
//   - "Inline": memory, between a writer and a reader that this IO opens. Several such pairs go by their names.
//   - "Null" or "NullCore": nowhere.
//
// As in ADIOS2, "InSituAnalysis", "CodeCoupling", "InSituViz" and "InSituVisualization"
// are SST with other defaults, and a reader of "FileStream" waits an hour for its
// dataset. What has been set already stays as it is. See docs/config.md.
//
// After an error, Open fails too.
func (io *IO) SetEngine(name string) error {
	chosen, err := findEngine(name)
	if err == nil {
		io.engine = chosen.engine
		io.applyBeneath(chosen.defaults)
	}
	return io.refuse(err)
}

func (io *IO) refuse(err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("IO %q: %w", io.name, err)
	if io.err == nil {
		io.err = err
	}
	return err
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
func (io *IO) Open(ctx context.Context, path string, mode Mode, options ...Option) (*Engine, error) {
	e := &Engine{io: io, path: path, mode: mode}
	if err := io.open(ctx, e, options); err != nil {
		return nil, e.named(io.adviseRepair(path, err))
	}
	return e, nil
}

func (io *IO) open(ctx context.Context, e *Engine, options []Option) error {
	request, mistake := io.request(ctx, e, options)
	ranks, err := collective.Join(ctx, request.Comm)
	if err != nil {
		return err
	}
	request.Team = ranks
	io.warnOfConfig(ranks.Rank(), (*config.File).Missed)
	// The call's name has what the ranks must have in common.
	call := fmt.Sprintf("Open of %q in mode %v (engine %s, AsyncWrite %v, Statistics %v, IgnoreFlattenSteps %v, SelectSteps %q)",
		filepath.Clean(e.path), e.mode, io.engine, request.Async, !request.NoStatistics, request.IgnoreFlatten, request.SelectSteps)
	err = ranks.Agree(ctx, call, mistake)
	if err == nil {
		err = e.start(ctx, backends[io.engine], request)
	}
	if err != nil {
		return errors.Join(err, ranks.Close())
	}
	return nil
}

func (e *Engine) start(ctx context.Context, b backend.Backend, request backend.Request) (err error) {
	if e.mode < Read {
		e.writer, err = core.NewWriter(ctx, b.Create, request, e.io.definitions)
		return err
	}
	source, err := b.Open(ctx, request)
	if err == nil {
		e.reader, err = core.NewReader(ctx, source, &request)
	}
	return err
}

func (io *IO) request(ctx context.Context, e *Engine, options []Option) (request backend.Request, err error) {
	request = backend.Request{
		Path: e.path, Append: e.mode == Append, Replace: e.mode == Replace, Random: e.mode == ReadRandomAccess, Settings: io.settings,
	}
	request.FS = vfs.FromContext(ctx, request.FS)
	for _, option := range options {
		err = cmp.Or(err, option.applyTo(&request.Settings))
	}
	if request.Threads == 0 {
		request.Threads = runtime.GOMAXPROCS(0)
	}
	switch err = cmp.Or(err, io.err, io.obstacle(e.mode), ctx.Err()); {
	case err != nil:
	case e.path == "":
		err = errs.Invalid("the dataset's name is empty")
	case request.ColumnMajor != io.settings.ColumnMajor:
		err = errs.Invalid("ColumnMajor is an option of DeclareIO, not of Open")
	case request.Config != io.settings.Config:
		err = errs.Invalid("UseConfig is an option of DeclareIO, not of Open")
	case e.mode < Write || e.mode > ReadRandomAccess:
		err = errs.Invalid("%v is not a mode", e.mode)
	case e.mode < Read:
		err = checkOutputName(io.engine, &request)
	}
	return request, err
}
