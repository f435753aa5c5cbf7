package transport

// These are found at run time, so only a test notices when their other halves change.
type (
	DeviceComm = deviceComm
	Event      = event
)

var NewEvent = newEvent
