package compress

import "github.com/paso/paso/internal/base/lazy"

// fields reads a frame field by field. After its first error it gives zeros.
type fields struct {
	frame  lazy.Bytes
	at     int
	buffer []byte
	err    error
}

func (r *fields) next(size int) []byte {
	var field []byte
	if r.err == nil {
		field, r.err = r.frame.At(r.at, size, &r.buffer)
	}
	r.at += size
	if r.err != nil {
		return make([]byte, size)
	}
	return field
}

func (r *fields) text() string { return string(r.next(int(r.next(1)[0]))) }

// parameters reads a byte with their number, and then each one's name and value: a byte of length, and that much text.
func (r *fields) parameters() map[string]string {
	parameters := map[string]string{}
	for range r.next(1)[0] {
		name := r.text()
		parameters[name] = r.text()
	}
	return parameters
}

// appendParameters takes names and values in turn.
func appendParameters(frame []byte, texts ...string) []byte {
	frame = append(frame, byte(len(texts)/2))
	for _, text := range texts {
		frame = append(frame, byte(len(text)))
		frame = append(frame, text...)
	}
	return frame
}
