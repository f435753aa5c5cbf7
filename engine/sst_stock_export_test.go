package engine

import (
	"bytes"
	"context"
	"os"
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst"
)

// StockProtocol is an engine whose two ends speak to each other as each does to
// ADIOS2, on loopback: the reader gets a contact file without paso's line.
const StockProtocol = "StockProtocol"

func init() {
	stream, _ := backend.EngineNamed("SST")
	engine := backend.Engine{
		Name: StockProtocol,
		Create: func(ctx context.Context, request backend.Request) (backend.Sink, error) {
			_ = sst.NetworkInterface("127.0.0.1").ApplyTo(&request.Settings)
			return stream.Create(ctx, request)
		},
		Open: func(ctx context.Context, request backend.Request) (backend.Source, error) {
			contact, err := os.ReadFile(request.Path + ".sst")
			for ; err != nil && ctx.Err() == nil; time.Sleep(time.Millisecond) {
				contact, err = os.ReadFile(request.Path + ".sst")
			}
			contact, _, _ = bytes.Cut(contact, []byte("\npaso "))
			if request.Path += "-plain"; request.Team.Rank() == 0 {
				if err := os.WriteFile(request.Path+".sst", contact, 0o600); err != nil {
					return nil, err
				}
			}
			return stream.Open(ctx, request)
		},
	}
	backend.Register(backend.Backend{Engines: []backend.Engine{engine}})
}
