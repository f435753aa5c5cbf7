// Package lattice is the back end for the file formats of lattice QCD.
//
// A file is one step. Each field is a variable of one block, with the axes of its
// sites' numbers behind those of the lattice, in the machine's byte order, just
// as a codec stores it in BP5. What else the file says becomes attributes.
package lattice

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"slices"
	"time"

	"github.com/paso/paso/engine/internal/collective"
	"github.com/paso/paso/internal/base/errs"
	"github.com/paso/paso/internal/base/urls"
	"github.com/paso/paso/internal/lattice/qcdfile"
	"github.com/paso/paso/variable"
)

// infoOf returns the variable that a field is.
func infoOf(f *qcdfile.Field) variable.Info {
	info := variable.Info{Name: f.Name, Kind: variable.GlobalArray, Shape: slices.Concat(reversed(f.Dims), f.Site)}
	switch {
	case f.Integer && f.Bits == 64:
		info.Type = variable.Uint64
	case f.Integer:
		info.Type = variable.Uint32
	case f.Bits == 64:
		info.Type = variable.Float64
	default:
		info.Type = variable.Float32
	}
	return info
}

func reversed(list []int) []int {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// fieldOf undoes infoOf, given what the variable's attribute calls its elements.
// Of any but the known kinds, the last axis is taken for the site's numbers.
func fieldOf(info *variable.Info, kind string) (f qcdfile.Field, err error) {
	f = qcdfile.Field{Name: info.Name, Bits: 8 * info.Type.Size(), Integer: info.Type == variable.Uint32 || info.Type == variable.Uint64}
	if !f.Integer && info.Type != variable.Float32 && info.Type != variable.Float64 {
		return f, errs.Invalid("a lattice file holds float32, float64, uint32 and uint64, not %v", info.Type)
	}
	if kind == "" && len(info.Shape) == 8 {
		kind = qcdfile.Gauge
	}
	axes := len(info.Shape) - 1
	site, known := qcdfile.SiteShapes(0)[kind]
	if known {
		f.Kind = kind
		axes = len(info.Shape) - len(site)
	}
	if axes < 0 || known && axes == 0 {
		return f, errs.Invalid("shape %v has too few axes for a lattice of %s", info.Shape, kind)
	}
	f.Site = info.Shape[axes:]
	if axes > 0 {
		f.Dims = reversed(info.Shape[:axes])
	}
	if known && !hasShapeOfKind(&f) {
		return f, errs.Invalid("shape %v of %v does not end in the numbers of a %s", info.Shape, info.Type, kind)
	}
	if err := f.CheckExtents(); err != nil {
		return f, errs.Invalid("%v", err)
	}
	return f, nil
}

// hasShapeOfKind reports whether a site's numbers are those of the field's kind, for some number of colours.
func hasShapeOfKind(f *qcdfile.Field) bool {
	want := qcdfile.SiteShapes(f.Colours())[f.Kind]
	if f.Kind == qcdfile.Gauge {
		want[0] = f.Site[0]
	}
	if f.HasLinks() && (f.Integer || f.CheckRows(f.Form().Rows) != nil) {
		return false
	}
	return slices.Equal(f.Whole().Site, want)
}

// swapFor returns a field's Swap in a byte order. Grid turns round each half of a generator's 64-bit words.
func swapFor(f *qcdfile.Field, order binary.ByteOrder) int {
	switch {
	case order.Uint16([]byte{1, 0}) == 1:
		return 0
	case f.Kind == qcdfile.Sitmo || f.Kind == qcdfile.Ranlux48:
		return 4
	}
	return f.Bits / 8
}

// ioCall is the name of this package's rounds.
const ioCall = "a lattice file's I/O"

// together is a round in which each rank brings a Part, and all get the Whole that rank 0 makes of them.
func together[Part, Whole any](ctx context.Context, ranks *collective.Team, mine Part, failure error, decide func([]Part) (Whole, error)) (whole Whole, err error) {
	var message bytes.Buffer
	if failure == nil {
		failure = gob.NewEncoder(&message).Encode(&mine)
	}
	report := collective.Report{Call: ioCall, Data: message.Bytes(), Err: failure}
	reply, err := ranks.Round(ctx, report, func(messages [][]byte) ([]byte, error) {
		parts := make([]Part, len(messages))
		for i := range parts {
			if err := gob.NewDecoder(bytes.NewReader(messages[i])).Decode(&parts[i]); err != nil {
				return nil, err
			}
		}
		var answer bytes.Buffer
		whole, err := decide(parts)
		if err == nil {
			err = gob.NewEncoder(&answer).Encode(&whole)
		}
		return answer.Bytes(), err
	})
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(reply)).Decode(&whole)
	}
	return whole, err
}

// byFirstRank is a round in which all ranks get what rank 0 does.
func byFirstRank[T any](ctx context.Context, ranks *collective.Team, do func() (T, error)) (T, error) {
	return together(ctx, ranks, true, nil, func([]bool) (T, error) { return do() })
}

func logRate(ctx context.Context, request *request, what string, f *qcdfile.Field, began time.Time) {
	if request.logger != nil && request.Team.Rank() == 0 {
		seconds := time.Since(began).Seconds()
		request.logger.InfoContext(ctx, what, "file", urls.Redact(request.Path), "field", f.Name, "bytes", f.Size(), "seconds", seconds, "MB/s", float64(f.Size())/1e6/seconds)
	}
}
