package bp5

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/system/vfs"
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
	a.size = size
	a.committed = size
	return shorten(a.File, size)
}

// journal holds a dataset's lock, and publishes steps in its three metadata files.
type journal struct {
	dir                      directory
	index, metadata, formats appender
	locked                   bool
	log                      bpformat.Log
	// standIns is nil until a step has several writers.
	standIns *bpformat.StandIns
	// failure is what went wrong in Open after its commit point. No step can follow it.
	failure error
	// earlierData has the names of the data files that earlier runs have written.
	earlierData []string
	// namesSynced is set once the directory, and the files that were there, have been synced.
	namesSynced bool

	newFormats, extent, records []byte
}

func (j *journal) writeHeader(header *bpformat.Header) error {
	_, err := j.index.WriteAt(header[:], 0)
	return err
}

// commit publishes a step whose data has been written.
func (j *journal) commit(seal bpformat.Seal, writers []bpformat.Contribution, formats []byte) error {
	if j.failure != nil {
		return j.failure
	}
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
	j.index.committed = j.index.size
	j.metadata.committed = j.metadata.size
	j.formats.committed = j.formats.size
	return nil
}

// sync follows the syncing of this run's data.
func (j *journal) sync() error {
	if j.failure != nil {
		return j.failure
	}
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
	for _, name := range j.earlierData {
		if err := j.dir.with(name, os.O_RDWR, vfs.File.Sync); err != nil {
			return err
		}
	}
	if err := j.dir.fs.SyncDir(j.dir.path); err != nil {
		return err
	}
	for path := j.dir.path; path != filepath.Dir(path); {
		path = filepath.Dir(path)
		err := j.dir.fs.SyncDir(path)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.EINVAL) {
			break // not a directory that this program can have made
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// finish removes what a failed step left, and tells readers that no more steps will come:
// because the run is complete, or because its writer gave up.
func (j *journal) finish(run outcome) error {
	for _, a := range []*appender{&j.index, &j.metadata, &j.formats} {
		if a.size > a.committed {
			if err := a.cut(a.committed); err != nil {
				return fmt.Errorf("removing an unfinished step: %w", err)
			}
		}
	}
	j.log.Header.SetWriter(false, false)
	if run == abandoned || j.failure != nil {
		index, err := j.readIndex()
		if err != nil {
			return err
		}
		j.log.Header.SetAbandoned(index)
	}
	return j.writeHeader(&j.log.Header)
}

func (j *journal) readIndex() (*bpformat.Index, error) {
	all, err := readAll(j.index)
	if err != nil {
		return nil, err
	}
	index := new(bpformat.Index)
	return index, index.Extend(all[min(bpformat.HeaderSize, len(all)):])
}

// closeFiles also lets go of the lock.
func (j *journal) closeFiles() error {
	return errors.Join(store.CloseFile(&j.formats.File), store.CloseFile(&j.metadata.File), store.CloseFile(&j.index.File))
}
