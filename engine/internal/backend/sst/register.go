package sst

import (
	"time"

	"github.com/paso/paso/engine/internal/backend"
	"github.com/paso/paso/engine/internal/backend/sst/hub"
)

func init() {
	inSituAnalysis := backend.Preset{Engine: "SST", Defaults: []backend.Option{
		RendezvousReaders(1), backend.QueueLimit(1), DiscardWhenFull(false), FirstStepPrecious(false), LatestStepOnly(false),
	}}
	inSituViz := backend.Preset{Engine: "SST", Defaults: []backend.Option{
		RendezvousReaders(0), backend.QueueLimit(3), DiscardWhenFull(true), FirstStepPrecious(true), LatestStepOnly(false),
	}}
	backend.Register(backend.Backend{
		Engines: []backend.Engine{{Name: "SST", Create: create, Open: open}},
		Presets: map[string]backend.Preset{
			"CodeCoupling":        inSituAnalysis,
			"InSituAnalysis":      inSituAnalysis,
			"InSituViz":           inSituViz,
			"InSituVisualization": inSituViz,
		},
		Parameters: parameters,
		UnusedParameters: []string{
			"CompressionMethod", "ControlModule", "ControlTransport", "CPCommPattern", "DataTransport", "MarshalMethod",
			"MercuryProtocol", "SpecAutoNodeThreshold", "WANDataTransport",
		},
	})
}

var parameters = map[string]backend.Parameter{
	"AlwaysProvideLatestTimestep": backend.OnOff(LatestStepOnly),
	"ControlInterface":            interfaceParameter(func(i *hub.Interfaces, name string) { i.Control = name }),
	"DataInterface":               interfaceParameter(func(i *hub.Interfaces, name string) { i.Data = name }),
	"FirstTimestepPrecious":       backend.OnOff(FirstStepPrecious),
	"NetworkInterface":            interfaceParameter(func(i *hub.Interfaces, name string) { i.Network = name }),
	"PeerTimeoutSecs":             backend.Seconds(PeerTimeout),
	"QueueFullPolicy":             backend.OneOf(map[string]backend.Option{"Block": DiscardWhenFull(false), "Discard": DiscardWhenFull(true)}),
	"ReaderTimeoutSecs":           backend.Seconds(ReaderTimeout),
	"RegistrationMethod":          backend.OneOf(map[string]backend.Option{"File": nil}),
	"RendezvousReaderCount":       backend.Integer(RendezvousReaders),
	"ReserveQueueLimit":           backend.Integer(ReserveSteps),
	"SecureStream":                backend.OnOff(SecureStream),
	"SharedMemory":                backend.OnOff(SharedMemory),
	"SpeculativePreloadMode":      backend.OneOf(map[string]backend.Option{"On": Preload(true), "Off": Preload(false), "Auto": Preload(false)}),
	"StepDistributionMode": backend.OneOf(map[string]backend.Option{
		"AllToAll":   Distribute(hub.AllToAll),
		"RoundRobin": Distribute(hub.RoundRobin),
		"OnDemand":   Distribute(hub.OnDemand),
	}),
}

func interfaceParameter(set func(i *hub.Interfaces, name string)) backend.Parameter {
	return backend.Text(func(name string) backend.Option {
		return hub.Own.Set(func(s *hub.Settings) { set(&s.Interfaces, name) })
	})
}

// settingsOf returns a request's settings for a stream.
func settingsOf(request backend.Request) hub.Settings { return hub.Own.In(request.Settings) }

// RendezvousReaders is documented in package engine.
func RendezvousReaders(n int) backend.Option {
	return backend.NotNegative("RendezvousReaders", n, hub.Own.Set(func(s *hub.Settings) { s.Readers = n }))
}

// DiscardWhenFull is documented in package engine.
func DiscardWhenFull(discard bool) backend.Option {
	return hub.Own.Set(func(s *hub.Settings) { s.Discard = discard })
}

// ReserveSteps is documented in package engine.
func ReserveSteps(n int) backend.Option {
	return backend.NotNegative("ReserveSteps", n, hub.Own.Set(func(s *hub.Settings) { s.ReserveLimit = n }))
}

// FirstStepPrecious is documented in package engine.
func FirstStepPrecious(keep bool) backend.Option {
	return hub.Own.Set(func(s *hub.Settings) { s.FirstStepPrecious = keep })
}

// Preload is documented in package engine.
func Preload(send bool) backend.Option {
	return hub.Own.Set(func(s *hub.Settings) { s.Preload = send })
}

// LatestStepOnly is documented in package engine.
func LatestStepOnly(latest bool) backend.Option {
	return hub.Own.Set(func(s *hub.Settings) { s.LatestOnly = latest })
}

// NetworkInterface is documented in package engine.
func NetworkInterface(name string) backend.Option {
	return hub.Own.Set(func(s *hub.Settings) { s.Interfaces = hub.Interfaces{Network: name} })
}

// SharedMemory is documented in package engine.
func SharedMemory(use bool) backend.Option {
	return hub.Own.Set(func(s *hub.Settings) { s.NoSharedMemory = !use })
}

// SecureStream is documented in package engine.
func SecureStream(secure bool) backend.Option {
	return hub.Own.Set(func(s *hub.Settings) { s.Secure = secure })
}

// ReaderTimeout is documented in package engine.
func ReaderTimeout(d time.Duration) backend.Option {
	return backend.NotNegative("ReaderTimeout", d, hub.Own.Set(func(s *hub.Settings) { s.ReaderTimeout = d }))
}

// Distribute is documented in package engine.
func Distribute(d hub.Distribution) backend.Option {
	if d > hub.OnDemand {
		return backend.Refuse("%d is not a Distribution", d)
	}
	return hub.Own.Set(func(s *hub.Settings) { s.Distribution = d })
}

// PeerTimeout is documented in package engine.
func PeerTimeout(d time.Duration) backend.Option {
	if d < time.Second {
		return backend.Refuse("PeerTimeout is %v, but must be at least a second", d)
	}
	return hub.Own.Set(func(s *hub.Settings) { s.PeerTimeout = d })
}
