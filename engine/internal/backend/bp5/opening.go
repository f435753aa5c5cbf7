package bp5

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/system/vfs"
)

// opening is rank 0's work in Open. It has two halves, so that an Open that fails changes nothing.
//
// prepare makes and opens all that the run needs, and touches nothing that is there.
// Then every rank opens its data files. Only if all could does takeOver drop old steps.
type opening struct {
	*journal
	// found is what the directory had, and replaced the dataset whose permissions
	// new files get. They differ if the directory is a draft.
	found, replaced store.Contents
	// These have the names of their own files.
	isFound, isReplaced map[string]bool
	kept                *keptPart
	dataNames           []string
	// dataSuffix follows the names of new data files while those of the old dataset are still there.
	dataSuffix string

	madeFolders, madeFiles store.Made
}

// prepare readies a directory for a run with so many data files. replaced is nil unless the directory is a draft.
func prepare(ctx context.Context, dir directory, request backend.Request, dataFiles int, replaced *store.Contents) (*opening, error) {
	o := &opening{journal: &journal{dir: dir}, madeFolders: store.Made{FS: dir.fs}, madeFiles: store.Made{FS: dir.fs}}
	for n := range dataFiles {
		o.dataNames = append(o.dataNames, disk.DataFile(n))
	}
	err := o.lockDirectory(replaced)
	if err == nil {
		err = o.plan(ctx, request)
	}
	if err == nil {
		err = o.openFiles()
	}
	if err != nil {
		return nil, errors.Join(err, o.undo())
	}
	return o, nil
}

// lockDirectory shuts other writers out, and finds out what is there.
func (o *opening) lockDirectory(replaced *store.Contents) error {
	if err := o.madeFolders.Folder(o.dir.path); err != nil {
		return err
	}
	o.dir.revalidate()
	index, err := o.dir.fs.Open(o.dir.join(indexFile), os.O_RDWR)
	if err == nil {
		err = o.lockIndex(index)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if o.found, err = survey(o.dir.fs, o.dir.path); err != nil {
		return err
	}
	o.replaced = o.found
	if replaced != nil {
		o.replaced = *replaced
	}
	o.isFound = setOf(o.found.Own)
	o.isReplaced = setOf(o.replaced.Own)
	if err := o.replaced.CheckRoom(append([]string{indexFile, metadataFile, formatsFile}, o.dataNames...)); err != nil {
		return err
	}
	if o.index.File != nil {
		return nil
	}
	if index, err = o.create(indexFile, ""); err == nil {
		err = o.lockIndex(index)
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, errs.ErrLocked) {
		o.madeFiles.Keep() // another writer was quicker, and the file is that one's now
		return fmt.Errorf("%s: %w", indexFile, errs.ErrLocked)
	}
	return err
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func (o *opening) lockIndex(index vfs.File) (err error) {
	if o.locked, err = store.Lock(index); err == nil {
		o.index.File = index
	}
	return err
}

// create makes a file with the permissions of the one that it replaces. If there is
// none, it gets those that both the old index and the old data have.
func (o *opening) create(name, suffix string) (vfs.File, error) {
	var models []string
	candidates := []string{disk.DataFile(0), indexFile}
	if o.isReplaced[name] {
		candidates = []string{name}
	}
	for _, model := range candidates {
		if o.isReplaced[model] {
			models = append(models, filepath.Join(o.replaced.Folder, model))
		}
	}
	return o.madeFiles.File(o.dir.join(name+suffix), models...)
}

// plan works out what to keep, and makes sure that the rest may be dropped.
func (o *opening) plan(ctx context.Context, request backend.Request) (err error) {
	if steps := settingsSection.In(request.Settings).keepSteps; request.Append && steps != 0 {
		if o.kept, err = planAppend(ctx, o.dir, steps); err != nil {
			return err
		}
	}
	if o.kept == nil {
		return o.planToStartOver(request)
	}
	if err := request.Inherit(o.kept.schema); err != nil {
		return err
	}
	for file := range o.kept.data {
		if err := o.dir.fs.CheckWritable(o.dir.join(disk.DataFile(file))); err != nil {
			return err
		}
	}
	return nil
}

func (o *opening) planToStartOver(request backend.Request) error {
	o.kept = &keptPart{log: bpformat.Log{Header: bpformat.NewHeader(request.ColumnMajor)}}
	if request.Flatten {
		o.kept.log.Header.SetFlatten()
	}
	if len(o.oldDataFiles()) > 0 {
		o.dataSuffix = store.DraftPath("")
	}
	return o.found.CheckWritable(o.dir.fs)
}

func (o *opening) oldDataFiles() (names []string) {
	for _, name := range o.found.Own {
		if disk.IsDataFile(name) {
			names = append(names, name)
		}
	}
	return names
}

// openFiles opens the metadata, and makes the data files. The other ranks make none:
// one that sees another directory under this name then fails, and does not write there.
func (o *opening) openFiles() (err error) {
	if o.metadata.File, err = o.openOrCreate(metadataFile); err != nil {
		return err
	}
	if o.formats.File, err = o.openOrCreate(formatsFile); err != nil {
		return err
	}
	for _, name := range o.dataNames {
		if o.dataSuffix == "" && o.isFound[name] {
			continue
		}
		file, err := o.create(name, o.dataSuffix)
		if err != nil {
			return err
		}
		if err := file.Close(); err != nil {
			return err
		}
	}
	return nil
}

func (o *opening) openOrCreate(name string) (vfs.File, error) {
	if o.isFound[name] {
		return o.dir.fs.Open(o.dir.join(name), os.O_RDWR)
	}
	return o.create(name, "")
}

// undo takes back what prepare did. The lock is held until the files are gone.
func (o *opening) undo() error {
	return errors.Join(
		store.CloseFile(&o.formats.File), store.CloseFile(&o.metadata.File),
		o.madeFiles.Undo(), o.closeFiles(), o.madeFolders.Undo(),
	)
}

// takeOver cuts the dataset to what is kept, which may be nothing, and readies it for
// these writers. The index goes first, so that no step is ever listed without its bytes.
//
// The cut of md.0 is the commit point. Until then a failure puts the old index back.
// After it nothing needs more room on the disk, and a failure is one of the run that has begun.
func (o *opening) takeOver(writers []bpformat.Contribution) error {
	oldIndex, err := readAll(o.index)
	if err != nil {
		return err
	}
	o.log = o.kept.log
	err = o.startIndex(oldIndex, writers)
	if err == nil {
		err = o.metadata.cut(o.log.Position)
	}
	if err != nil {
		return errors.Join(err, o.restoreIndex(oldIndex))
	}
	if err := errors.Join(o.formats.cut(o.kept.formats), o.dropData()); err != nil {
		o.failure = fmt.Errorf("removing the old steps: %w", err)
	}
	return nil
}

func (o *opening) startIndex(oldIndex []byte, writers []bpformat.Contribution) error {
	// The old header says how to read the old steps, so it stays until they are cut.
	if len(oldIndex) >= bpformat.HeaderSize {
		old := bpformat.Header(oldIndex)
		old.SetWriter(true, o.locked)
		if err := o.writeHeader(&old); err != nil {
			return err
		}
	}
	if err := o.index.cut(max(o.kept.index, bpformat.HeaderSize)); err != nil {
		return err
	}
	o.log.Header.SetWriter(true, o.locked)
	var start []byte
	if o.kept.index == 0 {
		// ADIOS2 cannot append to a bare header, so a new one comes with its first record.
		start = append(start, o.log.Header[:]...)
	}
	o.index.size = o.kept.index
	err := o.index.add(o.log.AppendWriters(start, writers))
	o.index.committed = o.index.size
	return err
}

// restoreIndex cuts before it writes, as that works on a full disk too.
func (o *opening) restoreIndex(oldIndex []byte) error {
	if err := shorten(o.index, len(oldIndex)); err != nil {
		return err
	}
	now, err := readAll(o.index)
	if err != nil || slices.Equal(now, oldIndex) {
		return err
	}
	if _, err := o.index.WriteAt(oldIndex, 0); err != nil {
		return fmt.Errorf("putting %s back (if old steps are missing, `paso repair` finds them): %w", indexFile, err)
	}
	return nil
}

// dropData removes the data of dropped steps, and gives the new data files their names.
func (o *opening) dropData() error {
	startsOver := o.log.Step == 0
	for _, name := range o.found.Own {
		isData := disk.IsDataFile(name)
		if isDataDraft(name) || startsOver && (isData || name == profileFile) {
			if err := o.dir.fs.Remove(o.dir.join(name)); err != nil {
				return err
			}
		} else if isData {
			o.earlierData = append(o.earlierData, name)
		}
	}
	if o.dataSuffix == "" {
		return o.kept.cutData(o.dir)
	}
	for _, name := range o.dataNames {
		if err := o.dir.fs.Rename(o.dir.join(name+o.dataSuffix), o.dir.join(name)); err != nil {
			return err
		}
	}
	return nil
}
