// Package evpath is the protocol of ADIOS2's SST engine, with its TCP data plane.
//
// Control messages pass between the ranks 0 of reader and writer. Any reader rank
// asks any writer rank for ranges of its data. Each message is an FFS record of
// a C struct. ADIOS2 drops one that has a field more or fewer than it expects,
// and misreads one that has them elsewhere, so the layouts here are its own to the
// byte. Messages that arrive are read by their fields' names.
package evpath

import "strings"

// The structs that messages hold. A field is name:type, a number is an integer
// of that size, s is a string, and _ is unnamed padding.
var (
	controlReader = define("cp_reader", "ContactInfo:s reader_ID:8")
	controlWriter = define("cp_writer", "ContactInfo:s WriterID:8")
	dataReader    = define("EvpathReaderContactInfo", "ContactString:s _:8 reader_ID:8")
	dataWriter    = define("EvpathWriterContactInfo", "ContactString:s writer_ID:8")
	block         = define("SstBlock", "BlockSize:8 BlockData:char[BlockSize]")
	formatBlock   = define("FFSFormatBlock",
		"FormatServerRep:char[FormatServerRepLen] FormatServerRepLen:8 FormatIDRep:char[FormatIDRepLen] FormatIDRepLen:8 Next:*FFSFormatBlock")
)

// The messages.
var (
	planeQuery  = define("DPQuery", "writer_ID:8 writer_response_condition:4")
	planeAnswer = define("DPQueryResponse", "writer_response_condition:4 writer_data_plane:s")
	register    = define("ReaderRegister", `writer_ID:8 writer_response_condition:4 ReaderCohortSize:4 SpecPreload:4
		CP_ReaderInfo:(*cp_reader)[ReaderCohortSize] DP_ReaderInfo:(*EvpathReaderContactInfo)[ReaderCohortSize]`, controlReader, dataReader)
	activate    = define("ReaderActivate", "WSR_Stream:8")
	requestStep = define("ReaderRequestStep", "WSR_Stream:8")
	readerClose = define("ReaderClose", "WSR_Stream:8")
	release     = define("ReleaseTimestep", "WSR_Stream:8 Timestep:8")
	writerClose = define("WriterClose", "RS_Stream:8 FinalTimestep:8")
	timestep    = define("timestepMetadata", `RS_Stream:8 timestep:8 cohort_size:4 preload_mode:4 formats:*FFSFormatBlock
		metadata:SstBlock[cohort_size] attribute_data:SstBlock[cohort_size] _:8`, formatBlock, block)
	readRequest = define("EvpathReadRequest", "Timestep:8 Offset:8 Length:8 WS_Stream:8 RS_Stream:8 RequestingRank:4 NotifyCondition:4")
	preload     = define("EvpathPreload", "Timestep:8 DataLength:8 WriterRank:8 RS_Stream:8 Data:char[DataLength]")
	readReply   = define("EvpathReadReply", "Timestep:8 DataLength:8 RS_Stream:8 Data:char[DataLength] NotifyCondition:4")
)

// parameters are a writer's settings in ADIOS2 2.11 and 2.12.
const parameters = `MarshalMethod:8 verbose:4 RegistrationMethod:8 StepDistributionMode:8 DataTransport:s WANDataTransport:s
	OpenTimeoutSecs:4 RendezvousReaderCount:4 QueueLimit:4 ReserveQueueLimit:4 QueueFullPolicy:8 IsRowMajor:4
	FirstTimestepPrecious:4 ControlTransport:s NetworkInterface:s ControlInterface:s DataInterface:s CPCommPattern:8
	CompressionMethod:8 AlwaysProvideLatestTimestep:4 SpeculativePreloadMode:4 SpecAutoNodeThreshold:4
	ReaderShortCircuitReads:4 StatsLevel:4 UseOneTimeAttributes:4 RemoteGroup:s ControlModule:s`

// The answer to a registration, which differs between releases by their parameters.
var (
	response     = defineResponse(parameters)
	response210  = defineResponse(strings.Replace(parameters, "RemoteGroup:s", "", 1))
	responseNext = defineResponse(strings.Replace(parameters, "OpenTimeoutSecs", "MercuryProtocol:s OpenTimeoutSecs", 1))
)

func defineResponse(parameters string) *layout {
	return define("WriterResponse", `WriterResponseCondition:4 WriterCohortSize:4 WriterConfigParams:*SstParams NextStepNumber:8
		cp_WriterInfo:(*cp_writer)[WriterCohortSize] dp_WriterInfo:(*EvpathWriterContactInfo)[WriterCohortSize]`,
		define("SstParams", parameters), controlWriter, dataWriter)
}

// Values of the parameters.
const (
	marshalBP5 = 2
	onDemand   = 2
	tcpPlane   = "evpath"
)
