package store

import (
	"context"
	"errors"
	"io"
	"time"
)

// rangeOpener is a Store that opens a file and reads from it in one request.
type rangeOpener interface {
	// OpenAt is Open and then ReadAt, but a short read is no error. The file has the Version that Open would give it.
	OpenAt(ctx context.Context, name string, buffer []byte, offset int) (File, int, error)
}

// OpenAt opens the file at l, and fills buffer from an offset in it, or as much of buffer as the file has bytes for.
func (l Location) OpenAt(ctx context.Context, buffer []byte, offset int) (File, int, error) {
	if opener, can := l.Store.(rangeOpener); can {
		return opener.OpenAt(ctx, l.Name, buffer, offset)
	}
	file, err := l.Open(ctx)
	if err != nil {
		return nil, 0, err
	}
	n, err := file.ReadAt(ctx, buffer, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, errors.Join(err, file.Close())
	}
	return file, n, nil
}

// Announcer is a File that can send the request of a read before there is memory for its bytes.
type Announcer interface {
	// Announce spares a later ReadAt of exactly this range the wait for the server.
	// withdraw must be called before Close. It does not disturb a read that has begun.
	Announce(offset, size int) (withdraw func())
}

// Dates are by the clock of a snapshot's server. One that it does not tell is zero.
type Dates struct {
	// Modified is when the snapshot was written, and Opened when the server answered its Open.
	Modified, Opened time.Time
}

// DatesOf returns those of a file that has the method Dates.
func DatesOf(file File) Dates {
	if dated, is := file.(interface{ Dates() Dates }); is {
		return dated.Dates()
	}
	return Dates{}
}
