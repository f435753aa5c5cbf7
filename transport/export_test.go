package transport

// DeviceComm is found at run time, so only a test notices when its other half changes.
type DeviceComm = deviceComm
