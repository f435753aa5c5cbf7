package bp5

import (
	"bytes"
	"os"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/system/vfs"
)

var folderLayout = store.Layout{LockFile: indexFile, Survey: survey}

// survey tells the files of a BP5 or BP4 dataset from the others in its directory.
// A name alone proves nothing: data.2024 and profiling.json may be a user's.
func survey(files vfs.FS, path string) (store.Contents, error) {
	names, err := files.ReadDir(path)
	if err != nil {
		return store.Contents{}, err
	}
	s := surveyor{dir: directory{files, path}, names: names, contents: store.Contents{Folder: path}}
	if err := s.findOwn(); err != nil {
		return store.Contents{}, err
	}
	own := slices.Sorted(slices.Values(s.contents.Own))
	s.contents.Others = slices.DeleteFunc(names, func(name string) bool {
		_, isOwn := slices.BinarySearch(own, name)
		return isOwn
	})
	return s.contents, nil
}

type surveyor struct {
	dir      directory
	names    []string
	contents store.Contents
}

func (s *surveyor) has(name string) bool {
	_, found := slices.BinarySearch(s.names, name)
	return found
}

// claim counts those of the names that are there as the dataset's.
func (s *surveyor) claim(names ...string) {
	for _, name := range names {
		if s.has(name) {
			s.contents.Own = append(s.contents.Own, name)
		}
	}
}

func (s *surveyor) findOwn() error {
	var index []byte
	if s.has(indexFile) {
		err := s.dir.with(indexFile, os.O_RDONLY, func(f vfs.File) (err error) {
			index, err = readAll(f)
			return err
		})
		if err != nil {
			return err
		}
	}
	var header bpformat.Header
	copy(header[:], index)
	// An index is empty until its writer has got further, and a dataset may have lost it.
	isDataset := header.OfADIOS2() || s.has(indexFile) && len(index) == 0 || s.has(metadataFile) && s.has(formatsFile)
	if !isDataset {
		return nil
	}
	active, _ := header.Writer()
	s.contents.Closed = header.OfADIOS2() && !active

	var records bpformat.Index
	listsAll := header.Check() == nil && len(index) > len(header) && records.Extend(index[len(header):]) == nil
	if err := s.claimData(records.DataFiles(), listsAll); err != nil {
		return err
	}
	if err := s.claimProfile(); err != nil {
		return err
	}
	s.claim(metadataFile, formatsFile, indexFile)
	return nil
}

// claimData finds the data files: those that the index lists, and the empty ones
// that follow on from them. If the index cannot tell, any that follow on from data.0 count.
func (s *surveyor) claimData(listed map[int]bool, listsAll bool) error {
	listsAll = listsAll && len(listed) > 0
	for n := 0; listed[n] || s.has(disk.DataFile(n)); n++ {
		if listsAll && !listed[n] {
			empty, err := isEmpty(s.dir, disk.DataFile(n))
			if err != nil && !os.IsPermission(err) && !s.isFolder(disk.DataFile(n)) {
				return err
			}
			if !empty {
				break
			}
		}
		listed[n] = true
	}
	var numbers []int
	for _, name := range s.names {
		if n, isData := disk.DataNumber(name); isData && listed[n] {
			numbers = append(numbers, n)
		} else if isDataDraft(name) {
			s.claim(name)
		}
	}
	slices.Sort(numbers)
	for _, n := range slices.Backward(numbers) {
		s.claim(disk.DataFile(n))
	}
	return nil
}

// profileStart is how ADIOS2's profile starts, white space aside.
const profileStart = `[{"rank":`

func (s *surveyor) claimProfile() error {
	if !s.has(profileFile) {
		return nil
	}
	start := make([]byte, 64)
	err := s.dir.with(profileFile, os.O_RDONLY, func(f vfs.File) error {
		_, err := disk.Present(f.ReadAt(start, 0))
		return err
	})
	if err != nil && !os.IsPermission(err) && !s.isFolder(profileFile) {
		return err
	}
	if bytes.HasPrefix(bytes.Join(bytes.Fields(start), nil), []byte(profileStart)) {
		s.claim(profileFile)
	}
	return nil
}

func (s *surveyor) isFolder(name string) bool {
	_, err := s.dir.fs.ReadDir(s.dir.join(name))
	return err == nil
}

// isDataDraft reports whether a name is one under which Open makes a data file that is to replace another.
func isDataDraft(name string) bool {
	return disk.IsDataFile(store.DraftOf(name))
}

func readAll(f vfs.File) ([]byte, error) {
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	all := make([]byte, size)
	n, err := disk.Present(f.ReadAt(all, 0))
	return all[:n], err
}
