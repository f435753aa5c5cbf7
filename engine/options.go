package engine

import (
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/bp5"
	"github.com/paso/paso/engine/internal/config"
	"github.com/paso/paso/transport"
)

// Option is a setting for [DeclareIO] or [IO.Open]. The zero Option changes nothing.
type Option struct {
	apply backend.Option
	file  *config.File // of UseConfig
}

func set(change func(*backend.Settings)) Option { return Option{apply: backend.Set(change)} }

// ColumnMajor says that the caller's arrays have their first axis varying
// fastest, as in Fortran. Every shape and box that passes through the IO is in
// that order. A dataset records its writer's order, and a reader of the other
// order sees the same bytes with the axes reversed. It is for DeclareIO only.
func ColumnMajor() Option {
	return set(func(s *backend.Settings) { s.ColumnMajor = true })
}

// Lenient makes an IO take parameters as ADIOS2 does, for a program that was written for it.
// An unknown name in SetParameter, AddOperation or a config file is then ignored, and a number
// is read as far as it goes, so that "4.0" is 4. [Array.AddOperation] leaves a variable as it is
// if the operator cannot take its type. Each of these draws one warning from slog's default
// logger. A value that ADIOS2's engine refuses too fails Open. It is for DeclareIO only.
//
// Such a program also gets ADIOS2's rules for these:
//
//   - A block may reach past its shape, and ranks may disagree on a shape, of which the first counts. That draws a warning.
//   - A reader's rank takes the steps that a file had at Open, and closes it, without waiting for the others.
//   - A name's extension chooses no format, and only ".h5" is refused.
func Lenient() Option {
	return set(func(s *backend.Settings) { s.Lenient = true })
}

// Ranks makes the ranks of comm write or read one dataset together. They must
// give Open the same path, mode, engine, [AsyncWrite], [Statistics], [SelectSteps] and
// [IgnoreFlattenSteps]. Rank 0's settings decide how the dataset is laid out, its
// working directory where a relative path leads, and its deadline how long readers wait for a step.
//
// Open and Close are then collective, and so are a writer's EndStep, AbortStep,
// PerformDataWrite and Sync, and a reader's BeginStep. A rank that fails gives all
// an error, which names it, from their next collective call. So does a rank whose
// context ends in one: it waits two more seconds for the others, and can then only close.
func Ranks(comm transport.Comm) Option {
	return set(func(s *backend.Settings) { s.Comm = comm })
}

// DataFiles sets how many data files the ranks write, up to one each. The
// default, 0, is one each for up to 256 ranks, then 256, and one for every 16 ranks from 4096 on.
//
// Ranks that share a file write at EndStep or PerformDataWrite. Until then each
// holds a copy of what it has Put, but not of what it has PutDeferred.
func DataFiles(n int) Option { return Option{apply: bp5.DataFiles(n)} }

// RanksPerFile is [DataFiles] as a ratio: the number of ranks divided by n, rounded down,
// and at least 1. It counts only if that is not given.
func RanksPerFile(n int) Option { return Option{apply: bp5.RanksPerFile(n)} }

// SpreadFiles makes each rank write n data files side by side, since writes to one
// take turns. It cuts each block of a global array into up to n blocks, of at least
// about 1 MiB. A later block of the same rank and step that overlaps one is refused.
// It cannot go with local values, or with ranks that share files.
//
// Each file is a writer of the dataset: those of rank r are r*n to r*n+n-1. So where
// ranks overlap, the higher one counts, as it does without this option.
func SpreadFiles(n int) Option { return Option{apply: bp5.SpreadFiles(n)} }

// AsyncWrite makes a writer copy each step, and store it while the caller goes on.
// It holds at most two steps; BeginStep waits for room. [Engine.NumSteps] says how
// many are stored, Sync and Close wait for all, and a failure comes out of the next call.
func AsyncWrite(on bool) Option { return Option{apply: config.AsyncWrite(on)} }

// Statistics says whether a writer keeps each block's min and max. By default it does.
func Statistics(keep bool) Option { return Option{apply: config.Statistics(keep)} }

// Checksums says whether a writer keeps checksums of array data. By default it
// does. Metadata always has them, and a reader always checks those that are there.
func Checksums(keep bool) Option { return Option{apply: bp5.Checksums(keep)} }

// Threads limits the cores that one Put or Get uses. The default, 0, is the rank's share
// of the cores that it may run on, and at most GOMAXPROCS.
func Threads(n int) Option { return Option{apply: config.Threads(n)} }

// OpenTimeout lets a reader wait for a dataset that does not exist yet. By default
// it does not wait for a file, and a minute for a stream. It also limits the wait
// of a stream's writer for its first readers, which by default has no limit.
func OpenTimeout(d time.Duration) Option { return Option{apply: backend.OpenTimeout(d)} }

// AppendAfterSteps makes mode Append keep the first n steps and drop the rest.
// As in ADIOS2, -1 keeps all of them, which is the default, -2 all but the
// last, and so on; an n beyond the last step keeps all.
func AppendAfterSteps(n int) Option { return Option{apply: bp5.AppendAfterSteps(n)} }

// FlattenSteps makes a writer that starts a dataset ask its readers to show all steps as one.
// BP4 and BP3 cannot record that, so for them it is given to the reader.
func FlattenSteps(flatten bool) Option { return Option{apply: config.FlattenSteps(flatten)} }

// IgnoreFlattenSteps makes a reader see each step of a dataset whose writer asked for them to be shown as one.
func IgnoreFlattenSteps(ignore bool) Option { return Option{apply: config.IgnoreFlattenSteps(ignore)} }

// SelectSteps makes a reader see only some of a dataset's steps, numbered from 0
// again, as in ADIOS2. Spaces keep the ranges apart, and each is first, first:last or
// first:last:stride, where last is included and may be n: "0:n:2 5" is step 5 and the even
// ones. The default, "", is all. Attributes that came with a step that is left out
// show from the next one on. A writer ignores it, and a stream's reader refuses it.
func SelectSteps(ranges string) Option { return Option{apply: config.SelectSteps(ranges)} }

// MaxOpenFiles limits the data files that a reader keeps open. The default, 0,
// is an eighth of what the process may have open, but from 32 to 512.
func MaxOpenFiles(n int) Option { return Option{apply: config.MaxOpenFiles(n)} }

// QueueLimit limits the finished steps that wait in memory for a reader. When
// the queue is full, the writer waits: in BeginStep or, in a stream of several ranks, in EndStep.
// The default, 0, is 8; in a stream it is fewer, down to 2, once they take 1 GiB of a rank.
func QueueLimit(n int) Option { return Option{apply: backend.QueueLimit(n)} }
