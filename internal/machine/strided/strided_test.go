package strided

import (
	"bytes"
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still change it

// pattern is a Copy, and where each byte that it moves comes from and goes to.
type pattern struct {
	Copy
	from, to []int
	src      []byte
	dstSize  int
}

func drawPattern(t *rapid.T, packed bool) pattern {
	slack := rapid.SampledFrom([]int{0, 0, 0, 1, 8, 50})
	run := rapid.SampledFrom([]int{1, 3, 4, 8, 16, 100}).Draw(t, "run")
	p := pattern{Copy: Copy{Src: slack.Draw(t, "src"), Run: run}}
	if !packed {
		p.Dst = slack.Draw(t, "dst")
	}
	for i := range run {
		p.from, p.to = append(p.from, p.Src+i), append(p.to, p.Dst+i)
	}
	src, dst := run, run
	for range rapid.IntRange(0, 4).Draw(t, "axes") {
		a := Axis{Count: rapid.IntRange(1, 5).Draw(t, "count"), Src: src + slack.Draw(t, "src gap"), Dst: dst}
		if !packed {
			a.Dst += slack.Draw(t, "dst gap")
		}
		inner := len(p.from)
		for i := inner; i < inner*a.Count; i++ {
			p.from, p.to = append(p.from, p.from[i-inner]+a.Src), append(p.to, p.to[i-inner]+a.Dst)
		}
		p.Wrap(a)
		src, dst = a.Src*a.Count, a.Dst*a.Count
	}
	p.src, p.dstSize = make([]byte, p.from[len(p.from)-1]+1), p.Dst+dst+16
	for i := range p.src {
		p.src[i] = byte(1 + i%251)
	}
	return p
}

func (p *pattern) naive() []byte {
	dst := make([]byte, p.dstSize)
	for i, from := range p.from {
		dst[p.to[i]] = p.src[from]
	}
	return dst
}

func TestDoMatchesANaiveLoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPattern(t, false)
		got := make([]byte, p.dstSize)
		p.Do(got, p.src)
		require.Equal(t, p.naive(), got)
		require.Equal(t, len(p.from), p.Size())
		require.Equal(t, len(p.src)-p.Src, p.Span())
	})
}

func TestGatherGivesAnyPartOfThePackedBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPattern(t, true)
		from := rapid.IntRange(0, p.Size()).Draw(t, "from")
		got := make([]byte, rapid.IntRange(0, p.Size()-from).Draw(t, "size"))
		p.Gather(got, p.src, from)
		require.Equal(t, p.naive()[from:][:len(got)], got)
	})
}

func TestPiecesMoveEachByteOnceWithinTheirLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := drawPattern(t, false)
		limit, gap := rapid.IntRange(1, 2000).Draw(t, "limit"), rapid.IntRange(0, 60).Draw(t, "gap")
		split, got, moved := p.Split(limit, gap), make([]byte, p.dstSize), 0
		var piece Copy
		for i := range split.Len() {
			split.At(i, &piece)
			if piece.Run == 0 {
				continue
			}
			require.LessOrEqual(t, piece.Span(), limit)
			require.LessOrEqual(t, piece.Span()-piece.Size(), gap*(piece.Size()/piece.Run-1))
			piece.Do(got, p.src)
			moved += piece.Size()
		}
		require.True(t, bytes.Equal(p.naive(), got))
		require.Equal(t, p.Size(), moved)
	})
}
