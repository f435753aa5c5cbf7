package engine_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/paso/paso/engine"
	"github.com/paso/paso/internal/system/vfs"
	"github.com/paso/paso/internal/testing/vfstest"
	"github.com/paso/paso/selection"
	"github.com/paso/paso/variable/lattice"
)

func (s latSample) edited(t *testing.T, edit func([]byte) []byte) string {
	path := filepath.Join(t.TempDir(), s.name)
	require.NoError(t, os.WriteFile(path, edit(latBytes(t, s.path)), 0o600))
	return path
}

func latTryOpen(t *testing.T, path string, options ...engine.Option) error {
	r, err := engine.DeclareIO("reader", options...).Open(t.Context(), path, engine.Read)
	if err != nil {
		return err
	}
	return r.Close(t.Context())
}

func TestLatticeFlippedBit(t *testing.T) {
	unsummed := func(s latSample) bool {
		return s.Format == "grid-raw" || s.Format == "openqcd" || s.name == "foreign_4x4x4x8.ildg"
	}
	for _, s := range slices.DeleteFunc(latSamples(t), unsummed) {
		t.Run(s.name, func(t *testing.T) {
			payloads := s.payloads(t)
			last, p := payloads[len(payloads)-1], append([]latPayload{s.latPayload}, s.Fields...)[len(s.Fields)]
			at := len(last) - 3
			path := s.edited(t, diskFlip(p.Offset+at, 1))
			last[at] ^= 1

			// The sums that were found are those which a copy of the damaged payload states.
			mended, anyway := filepath.Join(t.TempDir(), s.name), s.io(engine.LatticeCheck(engine.CheckNothing), engine.LatticeByteOrder(s.order()))
			require.NoError(t, latRewrite(t.Context(), anyway, path, s.io(), mended, latPart{}))
			require.NoError(t, latTryOpen(t, mended))
			copied := latBytes(t, mended)
			require.True(t, bytes.Contains(copied, last), "CheckNothing did not give the payload as it is")
			var stated, found string
			switch s.Format {
			case "milc":
				stated, found = p.Checksums["sum29"].Recomputed, fmt.Sprintf("%08x", s.order().Uint32(copied[88:]))
			case "ildg", "scidac":
				stated, found = p.Checksums["suma"].Recomputed, string(copied[bytes.LastIndex(copied, []byte("<suma>"))+6:][:8])
			default:
				stated, found = p.Checksums["nersc"].Recomputed, string(copied[bytes.Index(copied, []byte("CHECKSUM = "))+11:][:8])
			}
			require.NotEqual(t, stated, found)
			for _, check := range []engine.Check{engine.CheckAll, engine.CheckSums} {
				apiRefused(t, latTryOpen(t, path, engine.LatticeCheck(check), engine.LatticeByteOrder(s.order())), engine.ErrDamaged, path, stated, found)
			}
			apiRefused(t, latTryOpen(t, path), engine.ErrDamaged, stated)
		})
	}
}

func TestLatticeWrongMeans(t *testing.T) {
	word := func(x float64) string { return string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(x))) }
	for _, c := range []struct{ name, old, new, stated, found string }{
		{"cps_4x4x4x8_ieee64little.nersc", "0.5985455591", "0.5985475591", "0.5985475591", "0.598545559083"},
		{"cps_4x4x4x8_ieee64little.nersc", "-0.0007741846376", "+0.0007741846376", "+0.0007741846376", "-0.000774184637"},
		{"gauge_2x4x2x6.ildg", "0.839333", "0.839336", "0.839336", "0.8393329707"},
		{"openqcd_8x8x4x12.openqcd", word(1.7728452591756048), word(1.5), "5.0000", "0.590948419725"},
	} {
		s := latSampleNamed(t, c.name)
		path := s.edited(t, func(b []byte) []byte { return bytes.ReplaceAll(b, []byte(c.old), []byte(c.new)) })
		apiRefused(t, latTryOpen(t, path), engine.ErrDamaged, path, c.stated, c.found)
		want := apiRead[lattice.Gauge](t, apiOpen(t, s.io(), s.path, engine.ReadRandomAccess), "gauge")
		for _, check := range []engine.Check{engine.CheckSums, engine.CheckNothing} {
			r := apiOpen(t, s.io(engine.LatticeCheck(check)), path, engine.ReadRandomAccess)
			assert.True(t, slices.Equal(want, apiRead[lattice.Gauge](t, r, "gauge")))
		}
	}
}

func TestLatticeFileIsReplacedOnlyAtClose(t *testing.T) {
	for _, extension := range latExtensions {
		for _, mode := range []engine.Mode{engine.Write, engine.Replace} {
			ctx, path := t.Context(), latOld(t, extension)
			old := latBytes(t, path)
			for _, abandon := range []bool{true, false} {
				w, err := latBegin(ctx, engine.DeclareIO("sim"), path, mode, 2, latPart{})
				require.NoError(t, errors.Join(err, w.EndStep(ctx)))
				require.True(t, bytes.Equal(old, latBytes(t, path)))
				require.ErrorIs(t, apiSecond(engine.DeclareIO("rival").Open(ctx, path, mode)), engine.ErrLocked)
				if abandon {
					require.NoError(t, w.Abandon(ctx))
					latHas(t, path, 1)
					continue
				}
				apiRefused(t, w.BeginStep(ctx), engine.ErrInvalid, "one step")
				require.NoError(t, w.Close(ctx))
				latHas(t, path, 2)
			}
		}
	}
}

func TestLatticeRefusedWriteLeavesTheOldFile(t *testing.T) {
	ctx, path := t.Context(), latOld(t, ".milc")
	io := func(options ...engine.Option) *engine.IO { return engine.DeclareIO("sim", options...) }
	apiRefused(t, latWrite(ctx, io(), path, engine.Append, 2, latPart{}), engine.ErrInvalid, "appended")
	apiRefused(t, latWrite(ctx, io(), path, engine.Write, 2, latPart{grid: []int{2}}), engine.ErrUnwritten, "gauge")
	apiRefused(t, latWrite(ctx, io(engine.LatticeRows(2)), path, engine.Write, 2, latPart{}), engine.ErrInvalid, "MILC")
	apiRefused(t, apiOpen(t, io(), path, engine.Write).Close(ctx), engine.ErrInvalid, "no field")
	w, err := latBegin(ctx, io(), path, engine.Write, 2, latPart{})
	require.NoError(t, err)
	apiRefused(t, w.Close(ctx), engine.ErrInvalid, "EndStep")
	latHas(t, path, 1)
}

func TestLatticeDraftOfACrashedWriter(t *testing.T) {
	for _, extension := range latExtensions {
		want, path := latOld(t, extension), latOld(t, extension)
		require.NoError(t, os.WriteFile(path+".replacing-0123456789ab", bytes.Repeat([]byte{0xff}, 1<<20), 0o600))
		require.NoError(t, latWrite(t.Context(), engine.DeclareIO("sim"), path, engine.Write, 1, latPart{}))
		latSameFile(t, want, path)
		latAlone(t, path)
	}
}

func TestLatticeRawIsInPlaceOnlyAtAnOffset(t *testing.T) {
	ctx, path, old := t.Context(), filepath.Join(t.TempDir(), "u"), bytes.Repeat([]byte{7}, 1<<20)
	require.NoError(t, os.WriteFile(path, old, 0o600))
	w, err := latBegin(ctx, latRawIO(), path, engine.Write, 1, latPart{})
	require.NoError(t, errors.Join(err, w.EndStep(ctx), w.Abandon(ctx)))
	apiRefused(t, latWrite(ctx, latRawIO(engine.RawOffset(8)), path, engine.Replace, 1, latPart{}), engine.ErrInvalid, "RawOffset")
	require.True(t, bytes.Equal(old, latBytes(t, path)))

	require.NoError(t, latWrite(ctx, latRawIO(), path, engine.Write, 1, latPart{}))
	want, err := binary.Append(nil, binary.BigEndian, latField(1, selection.All(latShape...)))
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, latBytes(t, path)))
	latAlone(t, path)

	field := engine.RawField("gauge", latGaugeCodec(64, 3).Encoding(), latShape...)
	apiRefused(t, apiSecond(latRawIO().Open(ctx, path, engine.Read)), engine.ErrInvalid, "RawField")
	apiRefused(t, apiSecond(latRawIO(field, field).Open(ctx, path, engine.Read)), engine.ErrInvalid, "twice")
	apiRefused(t, apiSecond(latRawIO(field, engine.RawOffset(1)).Open(ctx, path, engine.Read)), engine.ErrDamaged, fmt.Sprint(len(want)))
}

func TestLatticeReadBackFindsALyingDisk(t *testing.T) {
	for _, extension := range latExtensions {
		path := latOld(t, extension)
		// Before each read, one byte of the payload is lost.
		disk := crewDisk{vfs.OS, func(op vfstest.Op) error {
			if op.Kind != vfstest.OpRead {
				return nil
			}
			f, err := os.OpenFile(op.Name, os.O_WRONLY, 0)
			if err != nil {
				return err
			}
			return errors.Join(apiSecond(f.WriteAt([]byte{0x11}, 5001)), f.Close())
		}}
		io := engine.DeclareIO("sim", engine.OnFS(disk), engine.LatticeReadBack(true))
		apiRefused(t, latWrite(t.Context(), io, path, engine.Write, 2, latPart{}), engine.ErrDamaged, "reads back")
		latHas(t, path, 1)
	}
}

func TestLatticeLogger(t *testing.T) {
	var log bytes.Buffer
	path, logger := latOld(t, ".milc"), engine.LatticeLogger(slog.New(slog.NewJSONHandler(&log, nil)))
	require.NoError(t, latWrite(t.Context(), engine.DeclareIO("sim", logger), path, engine.Write, 2, latPart{}))
	require.NoError(t, latTryOpen(t, path, logger))
	require.NoError(t, latTryOpen(t, path, logger, engine.LatticeCheck(engine.CheckNothing)))
	var messages []string
	for line := range bytes.Lines(log.Bytes()) {
		var entry struct {
			Msg, File, Field string
			Bytes            int
			Seconds          float64
			Rate             float64 `json:"MB/s"`
		}
		require.NoError(t, json.Unmarshal(line, &entry))
		messages = append(messages, entry.Msg)
		assert.Equal(t, []string{path, "gauge"}, []string{entry.File, entry.Field})
		assert.Equal(t, 288*selection.All(latShape...).Size(), entry.Bytes)
		assert.InEpsilon(t, entry.Bytes, 1e6*entry.Rate*entry.Seconds, 1e-9)
	}
	assert.Equal(t, []string{"wrote", "checked"}, messages)
}

func TestVerifyReadsNoMoreOfALatticeFileThanOpen(t *testing.T) {
	files := vfstest.New()
	io := engine.DeclareIO("sim", engine.OnFS(files))
	require.NoError(t, latWrite(t.Context(), io, "/cfg.ildg", engine.Write, 1, latPart{}))
	before := files.BytesRead()
	require.NoError(t, latTryOpen(t, "/cfg.ildg", engine.OnFS(files)))
	opening := files.BytesRead() - before
	report, err := io.Verify(t.Context(), "/cfg.ildg")
	require.NoError(t, err)
	assert.Len(t, report.Gauge, 1)
	assert.Positive(t, report.Bytes)
	assert.Equal(t, before+2*opening, files.BytesRead())
}
