package bp5

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend/disk"
)

// addStandIns mends a step's records for ADIOS2's step reader, and returns its new
// formats. See bpformat.StandIns. A run of one writer needs none, and pays nothing.
func (j *journal) addStandIns(writers []bpformat.Contribution, formats []byte) (_ []byte, err error) {
	if j.standIns == nil {
		if len(writers) == 1 {
			return formats, nil
		}
		if j.standIns, err = standInsAfter(j.dir, j.log.Step); err != nil {
			return nil, fmt.Errorf("reading which writers have which variables: %w", err)
		}
	}
	return j.standIns.Add(writers, formats)
}

// standInsAfter returns the stand-ins for what follows the first steps of a dataset.
func standInsAfter(dir directory, steps int) (*bpformat.StandIns, error) {
	if steps == 0 {
		return bpformat.NewStandIns(new(bpformat.Formats), slices.Values([]*bpformat.Records{})), nil
	}
	ctx := context.Background() // a step is being committed, and that is not given up halfway
	d, err := openDataset(ctx, dir)
	if err != nil {
		return nil, err
	}
	failure := d.loadFormats(ctx)
	standIns := bpformat.NewStandIns(d.formats, func(yield func(*bpformat.Records) bool) {
		for n := 0; failure == nil && n < min(steps, d.Len()); n++ {
			s, err := d.load(ctx, n)
			switch {
			case disk.IsAboutBytes(err):
				// An old step that cannot be read is no reason to lose new ones.
			case err != nil:
				failure = err
			case !yield(s.Records):
				return
			}
		}
	})
	return standIns, errors.Join(failure, d.files.Close())
}
