// Package lazy is bytes that are fetched or computed only when they are asked for.
package lazy

import "github.com/paso/paso/internal/base/errs"

// Bytes is so many bytes, wherever they are kept.
type Bytes struct {
	Size int
	// Read returns len(buffer) bytes from offset on, in buffer or where they already
	// are, which must not be changed. The range lies within Size, and starts on an
	// element if the bytes are an array's. Several goroutines may call it at once.
	Read func(offset int, buffer []byte) ([]byte, error)
	// Memory, if not nil, has all the bytes, so that there is no need to Read them.
	Memory []byte
}

// InMemory returns data as Bytes.
func InMemory(data []byte) Bytes {
	return Bytes{Size: len(data), Memory: data, Read: func(offset int, buffer []byte) ([]byte, error) {
		return data[offset:][:len(buffer)], nil
	}}
}

// Fill is Read that always leaves the bytes in buffer.
func (b Bytes) Fill(buffer []byte, offset int) error {
	if len(buffer) == 0 {
		return nil
	}
	data, err := b.Read(offset, buffer)
	if err == nil && &data[0] != &buffer[0] {
		copy(buffer, data)
	}
	return err
}

// At is Read for a range that the bytes themselves claim. It uses *buffer, which it grows only for a range that exists.
func (b Bytes) At(offset, size int, buffer *[]byte) ([]byte, error) {
	switch {
	case offset < 0 || size < 0 || offset > b.Size || size > b.Size-offset:
		return nil, errs.Damaged("%d bytes are needed at byte %d, and the block has %d", size, offset, b.Size)
	case size == 0:
		return nil, nil
	case b.Memory != nil:
		return b.Memory[offset:][:size], nil
	case cap(*buffer) < size:
		*buffer = make([]byte, size)
	}
	return b.Read(offset, (*buffer)[:size])
}

// InPieces returns the same bytes for reads of any length, although b is only asked for 1 to limit at a time.
func (b Bytes) InPieces(limit int) Bytes {
	return Bytes{Size: b.Size, Read: func(offset int, buffer []byte) ([]byte, error) {
		if 0 < len(buffer) && len(buffer) <= limit {
			return b.Read(offset, buffer)
		}
		for done := 0; done < len(buffer); done += limit {
			if err := b.Fill(buffer[done:min(done+limit, len(buffer))], offset+done); err != nil {
				return nil, err
			}
		}
		return buffer, nil
	}}
}
