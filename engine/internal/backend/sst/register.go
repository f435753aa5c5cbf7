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
		Engines: []backend.Engine{{Name: "SST", Create: create, Open: open, IsStream: true}},
		Presets: map[string]backend.Preset{
			"CodeCoupling":        inSituAnalysis,
			"InSituAnalysis":      inSituAnalysis,
			"InSituViz":           inSituViz,
			"InSituVisualization": inSituViz,
		},
		Parameters: parameters,
		UnusedParameters: []string{
			"CompressionMethod", "ControlModule", "ControlTransport", "CPCommPattern", "DataTransport", "IsRowMajor",
			"MarshalMethod", "MercuryProtocol", "RemoteGroup", "SpecAutoNodeThreshold", "WANDataTransport",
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
		return hub.Section.Set(func(s *hub.Settings) { set(&s.Interfaces, name) })
	})
}

// settingsOf returns a request's settings for a stream.
func settingsOf(request backend.Request) hub.Settings { return hub.Section.In(request.Settings) }

// These make options, which package engine documents.
var (
	RendezvousReaders = backend.NotNegative("RendezvousReaders", backend.Setter(hub.Section, func(s *hub.Settings, n int) { s.Readers = n }))
	DiscardWhenFull   = backend.Setter(hub.Section, func(s *hub.Settings, discard bool) { s.Discard = discard })
	ReserveSteps      = backend.NotNegative("ReserveSteps", backend.Setter(hub.Section, func(s *hub.Settings, n int) { s.ReserveLimit = n }))
	FirstStepPrecious = backend.Setter(hub.Section, func(s *hub.Settings, keep bool) { s.FirstStepPrecious = keep })
	Preload           = backend.Setter(hub.Section, func(s *hub.Settings, send bool) { s.Preload = send })
	LatestStepOnly    = backend.Setter(hub.Section, func(s *hub.Settings, latest bool) { s.LatestOnly = latest })
	NetworkInterface  = backend.Setter(hub.Section, func(s *hub.Settings, name string) { s.Interfaces = hub.Interfaces{Network: name} })
	SharedMemory      = backend.Setter(hub.Section, func(s *hub.Settings, use bool) { s.NoSharedMemory = !use })
	SecureStream      = backend.Setter(hub.Section, func(s *hub.Settings, secure bool) { s.Secure = secure })
	ReaderTimeout     = backend.NotNegative("ReaderTimeout", backend.Setter(hub.Section, func(s *hub.Settings, d time.Duration) { s.ReaderTimeout = d }))
)

// Distribute is documented in package engine.
func Distribute(d hub.Distribution) backend.Option {
	if d > hub.OnDemand {
		return backend.Refuse("%d is not a Distribution", d)
	}
	return hub.Section.Set(func(s *hub.Settings) { s.Distribution = d })
}

// PeerTimeout is documented in package engine.
func PeerTimeout(d time.Duration) backend.Option {
	if d < time.Second {
		return backend.Refuse("PeerTimeout is %v, but must be at least a second", d)
	}
	return hub.Section.Set(func(s *hub.Settings) { s.PeerTimeout = d })
}
