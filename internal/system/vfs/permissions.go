package vfs

import (
	"errors"
	"io/fs"
	"os"
)

func (osFS) Create(name string, models ...string) (File, error) {
	infos, err := statExisting(models)
	if err != nil {
		return nil, err
	}
	file, err := openRegular(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, initialMode(0o666, infos))
	if err != nil {
		return nil, err
	}
	if err := imitate(name, infos); err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(name))
	}
	return file, nil
}

func (osFS) Mkdir(name string, models ...string) error {
	infos, err := statExisting(models)
	if err != nil {
		return err
	}
	if err := os.Mkdir(name, initialMode(0o777, infos)); err != nil {
		return err
	}
	if err := imitate(name, infos); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

func (osFS) CopyMode(from, to string) error {
	infos, err := statExisting([]string{from})
	if err != nil {
		return err
	}
	return imitate(to, infos)
}

func (osFS) CheckWritable(name string) error {
	err := checkWritable(name)
	if errors.Is(err, fs.ErrPermission) {
		return &fs.PathError{Op: "write to", Path: name, Err: err}
	}
	return nil // the write itself reports anything else
}

// model is a file or directory whose permissions another takes.
type model struct {
	fs.FileInfo
	path string
}

func statExisting(paths []string) ([]model, error) {
	var models []model
	for _, path := range paths {
		info, err := os.Stat(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		models = append(models, model{info, path})
	}
	return models, nil
}

// initialMode keeps all but the owner out of something that has yet to get the group of its models.
func initialMode(usual fs.FileMode, models []model) fs.FileMode {
	if len(models) > 0 {
		return usual & 0o700
	}
	return usual
}

// imitate gives a file or directory the owner, group and access list of the first
// model, as far as this user may, and the permissions that all models have.
func imitate(name string, models []model) error {
	if len(models) == 0 {
		return nil
	}
	now, err := os.Stat(name)
	if err != nil {
		return err
	}
	mode := models[0].Mode()
	for _, m := range models[1:] {
		mode &= m.Mode() | ^fs.ModePerm
	}
	if !copyOwner(models[0], now, name) || !copyAccessList(models[0].path, name) {
		// The bits of the group would let in other people than they did, so it gets no more than everybody.
		const groupBits = 0o070
		deniedToEverybody := groupBits &^ (mode << 3)
		mode &^= deniedToEverybody
	}
	// A file system without permissions shows the same for all, and may refuse to set them.
	if now, err := os.Stat(name); err != nil || now.Mode() == mode {
		return err
	}
	return os.Chmod(name, mode)
}
