package bp5

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/disk"
	"github.com/paso/paso/internal/errs"
	"github.com/paso/paso/internal/vfs"
)

// appender is a file that grows at its end.
type appender struct {
	vfs.File
	// size is what has been written, and committed what published steps need of that.
	size, committed int
}

func (a *appender) add(b []byte) error {
	if len(b) == 0 {
		return nil
	}
	_, err := a.WriteAt(b, int64(a.size))
	a.size += len(b)
	return err
}

// cut makes size the file's committed end.
func (a *appender) cut(size int) error {
	a.size, a.committed = size, size
	return shorten(a.File, size)
}

// journal holds a dataset's lock, and publishes steps in its three metadata files.
type journal struct {
	dir                      directory
	index, metadata, formats appender
	locked                   bool
	log                      bpformat.Log
	inherited                definitions
	// standIns is nil until a step has several writers.
	standIns *bpformat.StandIns
	// namesSynced is set once the directory, and the files that were there, have been synced.
	namesSynced bool

	newFormats, extent, records []byte
}

// lock opens a file and shuts other writers out.
func (d directory) lock(name string, flag int) (f vfs.File, locked bool, err error) {
	if f, err = d.fs.Open(d.join(name), os.O_RDWR|flag); err != nil {
		return nil, false, err
	}
	if locked, err = f.Lock(); err == nil && f.Unlinked() {
		err = errs.ErrLocked // by one that has just replaced the dataset
	}
	if err != nil {
		return nil, false, errors.Join(err, f.Close())
	}
	return f, locked, nil
}

// openJournal leaves the dataset with the steps that the request keeps, and
// ready for those of the given writers.
func openJournal(dir directory, request backend.Request, writers []bpformat.Contribution) (_ *journal, err error) {
	if err := dir.fs.MkdirAll(dir.path); err != nil {
		return nil, err
	}
	j := &journal{dir: dir, log: bpformat.Log{Header: bpformat.NewHeader(request.ColumnMajor)}}
	if request.Flatten {
		j.log.Header.SetFlatten()
	}
	if j.index.File, j.locked, err = dir.lock(indexFile, os.O_CREATE); err != nil {
		return nil, err
	}
	var kept *keep
	if request.Append && request.KeepSteps != 0 {
		kept, err = planAppend(dir, request.KeepSteps)
	}
	if err == nil {
		err = j.start(kept, writers)
	}
	if err != nil {
		return nil, errors.Join(err, j.closeFiles())
	}
	return j, nil
}

// start cuts the files to what is kept, which may be nothing. The index goes
// first, so that no step is ever listed without its bytes.
func (j *journal) start(kept *keep, writers []bpformat.Contribution) (err error) {
	if j.metadata.File, err = j.dir.fs.Open(j.dir.join(metadataFile), os.O_RDWR|os.O_CREATE); err != nil {
		return err
	}
	if j.formats.File, err = j.dir.fs.Open(j.dir.join(formatsFile), os.O_RDWR|os.O_CREATE); err != nil {
		return err
	}
	if kept == nil {
		kept = &keep{log: j.log}
	}
	j.log, j.inherited = kept.log, kept.definitions()
	if err := j.startIndex(kept.index, writers); err != nil {
		return err
	}
	if err := errors.Join(j.metadata.cut(j.log.Position), j.formats.cut(kept.formats)); err != nil {
		return err
	}
	return kept.cutData(j.dir)
}

// startIndex keeps so many bytes of md.idx, which may be none.
func (j *journal) startIndex(size int, writers []bpformat.Contribution) error {
	// The old header says how to read the old steps, so it stays until they are cut.
	var old bpformat.Header
	n, err := disk.Present(j.index.ReadAt(old[:], 0))
	if err == nil && n == len(old) {
		old.SetWriter(true, j.locked)
		err = j.writeHeader(&old)
	}
	if err == nil {
		err = j.index.cut(max(size, len(old)))
	}
	if err != nil {
		return err
	}
	j.log.Header.SetWriter(true, j.locked)
	var start []byte
	if j.index.size = size; size == 0 {
		// ADIOS2 cannot append to a bare header, so a new one comes with its first record.
		start = append(start, j.log.Header[:]...)
	}
	err = j.index.add(j.log.AppendWriters(start, writers))
	j.index.committed = j.index.size
	return err
}

func (j *journal) writeHeader(header *bpformat.Header) error {
	_, err := j.index.WriteAt(header[:], 0)
	return err
}

// commit publishes a step whose data has been written.
func (j *journal) commit(seal bpformat.Seal, writers []bpformat.Contribution, formats []byte) error {
	formats, err := j.addStandIns(writers, formats)
	if err != nil {
		return err
	}
	j.newFormats = j.log.AppendFormats(j.newFormats[:0], formats)
	j.extent, j.records = j.log.EncodeStep(j.extent, j.records, seal, writers)
	if err := j.formats.add(j.newFormats); err != nil {
		return err
	}
	if err := j.metadata.add(j.extent); err != nil {
		return err
	}
	if err := j.index.add(j.records); err != nil {
		return err
	}
	j.index.committed, j.metadata.committed, j.formats.committed = j.index.size, j.metadata.size, j.formats.size
	return nil
}

// sync follows the syncing of this run's data.
func (j *journal) sync() error {
	if !j.namesSynced {
		if err := j.syncNames(); err != nil {
			return err
		}
		j.namesSynced = true
	}
	for _, f := range []vfs.File{j.formats.File, j.metadata.File, j.index.File} {
		if err := f.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// syncNames syncs the data of earlier runs, and the directories that lead to the dataset.
func (j *journal) syncNames() error {
	names, err := j.dir.fs.ReadDir(j.dir.path)
	for i := 0; err == nil && i < len(names); i++ {
		if dataFileName.MatchString(names[i]) {
			err = j.dir.with(names[i], os.O_RDWR, vfs.File.Sync)
		}
	}
	if err != nil {
		return err
	}
	if err := j.dir.fs.SyncDir(j.dir.path); err != nil {
		return err
	}
	for path := j.dir.path; path != filepath.Dir(path); {
		path = filepath.Dir(path)
		if err := j.dir.fs.SyncDir(path); errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EINVAL) {
			break // not a directory that this program can have made
		} else if err != nil {
			return err
		}
	}
	return nil
}

// finish removes what a failed step left, and tells readers that no more steps will come.
func (j *journal) finish() error {
	for _, a := range []*appender{&j.index, &j.metadata, &j.formats} {
		if a.size > a.committed {
			if err := a.cut(a.committed); err != nil {
				return fmt.Errorf("removing an unfinished step: %w", err)
			}
		}
	}
	j.log.Header.SetWriter(false, false)
	return j.writeHeader(&j.log.Header)
}

// closeFiles also lets go of the lock.
func (j *journal) closeFiles() error {
	return errors.Join(shut(&j.formats.File), shut(&j.metadata.File), shut(&j.index.File))
}

// shut closes a file, if there is one, and forgets it.
func shut(file *vfs.File) error {
	f := *file
	if *file = nil; f == nil {
		return nil
	}
	return f.Close()
}
