package wire

import (
	"context"
	"fmt"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/internal/base/errs"
)

// message has a field of each kind.
type message struct {
	number  int
	flag    bool
	numbers []int
	text    string
	failure error
}

func (m message) encode() []byte {
	var w Writer
	w.Int(m.number)
	w.Bool(m.flag)
	w.Ints(m.numbers)
	w.String(m.text)
	w.Error(m.failure)
	return w
}

func decode(encoded []byte) (message, error) {
	r := NewReader(encoded)
	m := message{r.Int(), r.Bool(), r.Ints(), r.Text(), r.Failure()}
	return m, r.Err()
}

var sample = message{-1 << 40, true, []int{3, -4}, "run.bp", fmt.Errorf("md.0: %w", errs.Damaged("gone: %w", fs.ErrNotExist))}

func TestAnErrorKeepsItsTextAndItsKinds(t *testing.T) {
	got, err := decode(sample.encode())
	require.NoError(t, err)
	require.EqualError(t, got.failure, sample.failure.Error())
	require.ErrorIs(t, got.failure, errs.ErrDamaged)
	require.ErrorIs(t, got.failure, fs.ErrNotExist)
	require.NotErrorIs(t, got.failure, context.Canceled)
}

func TestEveryCutIsNoticed(t *testing.T) {
	whole := sample.encode()
	for n := range len(whole) {
		_, err := decode(whole[:n])
		require.ErrorIs(t, err, errs.ErrDamaged, "%d bytes", n)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(sample.encode())
	f.Fuzz(func(t *testing.T, encoded []byte) {
		m, err := decode(encoded)
		require.LessOrEqual(t, len(m.numbers)+len(m.text), 2*len(encoded))
		if err == nil {
			again, err := decode(m.encode())
			require.NoError(t, err)
			require.Equal(t, m, again)
		}
	})
}
