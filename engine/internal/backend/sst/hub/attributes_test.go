package hub

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/paso/paso/bpformat"
	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/variable"
)

func byteAttribute(name string, value int) variable.Attribute {
	return variable.Attribute{Name: name, Type: variable.Uint8, Data: []byte{byte(value)}}
}

func decodeAttributes(t *testing.T, record []byte) []variable.Attribute {
	var encoder bpformat.Encoder
	encoder.AppendAttributes(nil, []variable.Attribute{byteAttribute("a", 0)})
	var formats bpformat.Formats
	_, err := formats.Load(encoder.NewFormats(nil))
	require.NoError(t, err)
	attributes, err := formats.Attributes(record)
	require.NoError(t, err)
	return attributes
}

func TestAnyEarlierStepsAttributesAreBroughtUpToDate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	steps := []Attributes{{}}
	models := []map[string]byte{{}}
	for step := range 60 {
		var changes []variable.Attribute
		model := maps.Clone(models[step])
		for range random.IntN(4) {
			a := byteAttribute(fmt.Sprint(random.IntN(8)), random.IntN(256))
			changes = append(changes, a)
			model[a.Name] = a.Data[0]
		}
		steps = append(steps, steps[step].With(changes))
		models = append(models, model)
		require.Less(t, len(steps[step+1].log), 3*8, "outdated values are kept")
	}
	for to := range steps {
		for from := range to {
			got := maps.Clone(models[from])
			for _, a := range decodeAttributes(t, steps[to].recordSince(steps[from].version)) {
				got[a.Name] = a.Data[0]
			}
			require.Equal(t, models[to], got, "from step %d to %d", from, to)
		}
	}
}

// lastRecord keeps the attributes of the latest announcement.
type lastRecord struct {
	Link
	record []byte
}

func (l *lastRecord) Announce(a *Announcement) { l.record = a.Attributes[0] }

func TestReaderIsSentOnlyChangesIfItTakesThem(t *testing.T) {
	h := New(backend.Settings{})
	var steady, late, wholeSets lastRecord
	join := func(l Link, takesChanges bool) {
		_, err := h.Join(Connection{ID: h.NewID(), Link: l, TakesChanges: takesChanges})
		require.NoError(t, err)
	}
	join(&steady, true)
	join(&wholeSets, false)
	var attributes Attributes
	const lastStep = 99
	for step := range lastStep + 1 {
		if step == lastStep {
			join(&late, true)
		}
		attributes = attributes.With([]variable.Attribute{byteAttribute(fmt.Sprint(step), step)})
		h.Publish(&Step{Number: step, Attributes: attributes}, nil)
		require.Len(t, decodeAttributes(t, steady.record), 1)
		require.Len(t, decodeAttributes(t, wholeSets.record), step+1)
	}
	require.Len(t, decodeAttributes(t, late.record), lastStep+1)
}
