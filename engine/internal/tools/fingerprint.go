package tools

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"

	"github.com/paso/paso/engine/internal/backend/disk"
	"github.com/paso/paso/engine/internal/store"
	"github.com/paso/paso/internal/system/vfs"
)

// Fingerprint sums up the versions of a dataset's files. It leaves it to Open to say that there are none.
// The index would not do, since two runs of one program may have the same.
func Fingerprint(ctx context.Context, url string) (uint64, error) {
	dataset, err := store.Locate(ctx, vfs.OS, url)
	if err != nil {
		return 0, err
	}
	sum := fnv.New64a()
	err = describeFile(ctx, sum, dataset.With("/"+disk.MetadataFile))
	switch {
	case err == nil:
		err = describeFile(ctx, sum, dataset.With("/"+disk.DataFile(0)))
	case store.MayBeAbsent(err):
		err = describeFile(ctx, sum, dataset)
	}
	if err != nil && !store.MayBeAbsent(err) {
		return 0, err
	}
	return sum.Sum64(), nil
}

func describeFile(ctx context.Context, out io.Writer, location store.Location) error {
	file, err := location.Open(ctx)
	if err != nil {
		return err
	}
	size, err := file.Size(ctx)
	if err == nil {
		_, err = fmt.Fprintln(out, file.Version(), size)
	}
	return errors.Join(err, file.Close())
}
